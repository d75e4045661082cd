package io.millrace.internal.group;

import static io.millrace.internal.group.PermitLoans.SHORT_PATIENCE_NANOS;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Breaks the waits for room that the graph of workers' waits does not show: those in a group of virtual threads, and those
 * that lead through a permit which no worker holds. When every task of the pool has for a while been waiting for room in it
 * or for one of its futures, one task at a time passes the capacity. Only the supervisor calls it.
 */
final class Standstill {
    private final Groups groups;
    private final PoolContext context;
    private final List<RoomWaiters.Waiter> forRoom = new ArrayList<>();

    /** When it was first seen, or zero. */
    private long since;

    Standstill(Groups groups) {
        this.groups = groups;
        context = groups.context;
    }

    void tick(long now, Worker[] workers) {
        if (!allWait(workers) || forRoom.isEmpty()) {
            since = 0;
        } else if (since == 0) {
            since = now;
        } else if (now - since >= SHORT_PATIENCE_NANOS) {
            forRoom.get(0).letPass();
        }
        forRoom.clear();
    }

    private boolean allWait(Worker[] workers) {
        if (groups.all().length == 0 || context.runState.isHalted() || !anyWaitsForRoom()) {
            return false;
        }
        for (Worker worker : workers) {
            if (worker.state != Worker.PARKED && !waitsHere(worker.waits.room(), worker.waits.future())) {
                return false;
            }
        }
        boolean anyOffWorkers = false;
        for (Group group : groups.all()) {
            if ((group.isHeldBack() && group.isInUse())
                    || group.anyPermit(
                            holder -> holder.worker() == null && !waitsHere(holder.roomWait, holder.awaited))) {
                return false;
            }
            anyOffWorkers |= group.virtual && group.hasRoomWaiters();
            anyOffWorkers |= group.anyPermit(holder -> holder.worker() == null);
        }
        return anyOffWorkers;
    }

    private boolean anyWaitsForRoom() {
        for (Group group : groups.all()) {
            if (group.hasRoomWaiters()) {
                return true;
            }
        }
        return groups.queues.hasRoomWaiters();
    }

    private boolean waitsHere(RoomWaiters.@Nullable Waiter room, @Nullable PoolFuture<?> awaited) {
        if (room != null) {
            forRoom.add(room);
            return room.waitsIn(context.runState);
        }
        return awaited != null && awaited.origin.context == context && !awaited.isDone();
    }
}
