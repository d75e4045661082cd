package io.millrace.internal.group;

import static io.millrace.internal.group.PermitLoans.SHORT_PATIENCE_NANOS;

import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the supervisor does for a pool's groups at each tick. Only it calls this. */
public final class GroupUpkeep {
    private final Groups groups;
    private final PoolContext context;

    /** When a standstill was first seen, or zero. */
    private long since;

    public GroupUpkeep(Groups groups) {
        this.groups = groups;
        context = groups.context;
    }

    /** Whether there is anything to do. */
    public boolean needsTicks() {
        for (Group group : groups.all()) {
            if (!group.isPaused() && (group.queue.holdsTasks() || group.hasRoomWaiters())) {
                return true;
            }
        }
        return false;
    }

    /** {@code anyFinished} is whether a worker has ended a task since the last tick. */
    public void tick(long now, boolean anyFinished) {
        groups.virtualThreads.undoAbandonedStarts();
        long slow = LiveSettings.nanos(context.settings().config.slowTaskThreshold());
        for (ActiveGroups active : List.of(groups.onWorkers, groups.virtualThreads.active)) {
            for (Group group : active.listed()) {
                group.endWindows();
                group.queue.age(now, context.settings().agingNanos);
                if (group.virtual) {
                    groups.virtualThreads.dispatch(group);
                } else {
                    findWorkers(group);
                }
                group.loans.tick(now, anyFinished);
                if (group.hasRoomWaiters() && !group.isHeldBack()) {
                    considerCredit(group, now);
                }
            }
            active.writeOff(runner -> runner instanceof Worker worker && worker.longLived, slow);
        }
        groups.virtualThreads.lendIfFull();
        breakStandstill(now);
        groups.workerParks();
    }

    private void findWorkers(Group group) {
        IdleWorkers idle = groups.idle;
        int given = 0;
        while (given < context.cores
                && group.isOutsideSizing()
                && !idle.hasSearcher()
                && groups.dispatcher.giveThread(group)) {
            given++;
        }
        if (group.hasStartable(Priority.HIGH.ordinal()) && !idle.hasSearcher() && idle.maySpare()) {
            groups.dispatcher.startOnWorker(group, Priority.HIGH.ordinal(), Resize.Reason.URGENT_WORK);
        }
        // A worker that was retiring may have gone, or the pause after a failed start be over.
        if (group.hasRoomWaiters() && group.mayStart() && idle.hasThreadToOffer()) {
            group.offerRoom();
        }
    }

    private static void considerCredit(Group group, long now) {
        if (Needs.isOutOfRoomForGood(group)) {
            group.giveRoomCredit(now);
        } else if (group.virtual && standsStill(group, now)) {
            group.roomCredit.giveToChildren(now);
            group.wakeRoomWaiters();
        }
    }

    /**
     * Whether every holder has long been blocked, and some on the group's own capacity. The rest may be their parents, in a
     * wait that the pool knows nothing of. The graph of waits has this rule for workers.
     */
    private static boolean standsStill(Group group, long now) {
        long moves = group.permits.countEnded();
        for (GroupLevel level : group.queue.levels) {
            moves += level.departures();
        }
        return group.roomCredit.standsStill(moves, now)
                && !group.permits.any(GroupUpkeep::isRunnable)
                && group.permits.any(holder -> holder.waitsAsAChildIn(group));
    }

    private static boolean isRunnable(Permit holder) {
        Thread thread = holder.thread();
        return thread != null && thread.getState() == Thread.State.RUNNABLE;
    }

    /**
     * Breaks the waits for room that the graph of workers' waits does not show: those in a group of virtual threads, and those
     * that lead through a permit which no worker holds. When every task of the pool has for a while been waiting for room or
     * for a future, and so has every task of the pools that they wait for, one of them passes the capacity.
     */
    private void breakStandstill(long now) {
        RoomWaiters.Waiter waiter = anyWaitsForRoom() ? new Standstill().find() : null;
        if (waiter == null) {
            since = 0;
        } else if (since == 0) {
            since = now;
        } else if (now - since >= SHORT_PATIENCE_NANOS) {
            waiter.letPass();
            for (Group group : groups.all()) {
                if (group.hasRoomWaiters()) {
                    group.giveRoomCredit(now); // One task a tick would take minutes to end a large ring.
                }
            }
        }
    }

    private boolean anyWaitsForRoom() {
        for (Group group : groups.all()) {
            if (group.hasRoomWaiters()) {
                return true;
            }
        }
        return groups.queues.hasRoomWaiters();
    }

    /** One look at this pool and those that its tasks wait for. */
    private final class Standstill {
        private final List<Groups> pools = new ArrayList<>(List.of(groups));
        private RoomWaiters.@Nullable Waiter waitsHere;
        private boolean anyOffWorkers;
        private int tasks;

        /** A task that waits for room in this pool, and that this pool's tasks wait for. Null if some task can move. */
        RoomWaiters.@Nullable Waiter find() {
            for (int i = 0; i < pools.size(); i++) {
                int before = tasks;
                // The future of a pool with no task is completed from outside.
                if (!allWait(pools.get(i)) || tasks == before) {
                    return null;
                }
            }
            return anyOffWorkers ? waitsHere : null;
        }

        private boolean allWait(Groups pool) {
            for (Worker worker : pool.workers.all()) {
                if (worker.state != Worker.PARKED && !waits(worker.waits.room(), worker.waits.future())) {
                    return false;
                }
            }
            for (Group group : pool.all()) {
                if ((group.isHeldBack() && group.isInUse())
                        || group.permits.any(
                                holder -> holder.worker() == null && !waits(holder.roomWait, holder.awaited))) {
                    return false;
                }
                anyOffWorkers |= group.virtual && group.hasRoomWaiters();
                anyOffWorkers |= group.permits.any(holder -> holder.worker() == null);
            }
            return !pool.context.runState.isHalted();
        }

        private boolean waits(RoomWaiters.@Nullable Waiter room, @Nullable PoolFuture<?> awaited) {
            Object what = room != null ? room : awaited == null || awaited.isDone() ? null : awaited.origin;
            if (!(what instanceof Groups.OfPool of)) {
                return false;
            }
            tasks++;
            Groups pool = of.poolsGroups();
            if (!pools.contains(pool)) {
                pools.add(pool);
            }
            if (waitsHere == null && pool == groups) {
                waitsHere = room;
            }
            return true;
        }
    }
}
