package io.millrace.internal.group;

import io.millrace.Resize;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds a thread for a group's task that may start: a worker, or a new virtual thread. Any thread may call it. */
public final class Dispatcher {
    private final Groups groups;
    private final PoolContext context;
    private final WorkerSet workers;
    private final IdleWorkers idle;
    private final Wakeups wakeups;
    private final VirtualThreads virtualThreads;

    Dispatcher(Groups groups) {
        this.groups = groups;
        context = groups.context;
        workers = groups.workers;
        idle = groups.idle;
        wakeups = groups.wakeups;
        virtualThreads = groups.virtualThreads;
    }

    /** See {@link Group#signal}. */
    boolean signal(Group group, boolean mayRunUserCode) {
        if (!group.listed) {
            (group.virtual ? virtualThreads.active : groups.onWorkers).list(group);
        }
        if (group.virtual) {
            virtualThreads.dispatch(group);
        } else if (mayRunUserCode && !group.tasksAreShort && group.isOutsideSizing() && idle.isBelowMaximum()) {
            // Waking one worker after another is too slow for tasks that each need one. The submitter finds it.
            if (giveThread(group) && !group.queue.holdsTasks()) {
                return false;
            }
        }
        if (group.virtual || !group.mayStart()) {
            if (!group.virtual || group.queue.holdsTasks() || group.hasRoomWaiters()) {
                wakeups.superviseBacklog();
                wakeups.wakeWatchdog();
            }
            return false;
        }
        if (group.isOutsideSizing() && idle.needsThreadBeyondTarget()) {
            if (mayRunUserCode) {
                giveThread(group);
            } else {
                wakeups.supervise();
                wakeups.tickNow();
            }
        }
        return true;
    }

    /** For a task with no key and no tenant. {@code job} is the entry, unless that is bare. False if it must be queued. */
    public boolean startUnqueued(GroupLevel level, Object entry, @Nullable GroupJob<?> job) {
        boolean started = level.group.virtual && virtualThreads.startUnqueued(level.group, entry, job, level.priority);
        if (started && job != null) {
            job.startedUnqueued = true;
        }
        return started;
    }

    boolean canAddThreadFor(Group group) {
        return group.isOutsideSizing()
                && group.running() < group.limit()
                && idle.isBelowMaximum()
                && !workers.startsAreFailing();
    }

    void giveThreadIfAtTarget(Group group) {
        if (group.isOutsideSizing() && idle.needsThreadBeyondTarget()) {
            giveThread(group);
        }
    }

    /** For a worker that may have taken the last place of a group or a tenant, after the submitters saw it free. */
    void superviseIfFull(Group group) {
        if (!idle.isSupervised() && !group.hasStartable() && group.queue.holdsTasks()) {
            wakeups.superviseBacklog();
        }
    }

    /** Starts the group's next task on a worker that is free or can be added, whatever the sizing says. */
    boolean giveThread(Group group) {
        try {
            return group.hasStartable() && startOnWorker(group, -1, Resize.Reason.GROUP_LIMIT);
        } catch (OutOfMemoryError exhausted) {
            return false; // The caller may have a task in hand, and the supervisor tries again.
        }
    }

    boolean startOnWorker(Group group, int priority, Resize.Reason reason) {
        StackGuard.requireHeadroom();
        Supplier<@Nullable Permit> take = () -> group.startNext(priority); // Needs memory, so before the reservation.
        return startOnWorker(idle.reserve(reason), take);
    }

    boolean startOnWorker(@Nullable Worker reserved, Supplier<@Nullable Permit> take) {
        if (reserved == null) {
            return false;
        }
        GroupTurn turn = null;
        try {
            Permit permit = take.get();
            turn = permit == null ? null : permit.turn;
            if (permit != null && permit.group.isOutsideSizing()) {
                idle.waits.setOutsideSizing(
                        reserved, true); // At once, or the others would stand down as surplus meanwhile.
            }
            return turn != null;
        } finally {
            reserved.deliver(turn, null);
            idle.offerPlace();
        }
    }

    boolean startOnVirtualThread(@Nullable Permit permit) {
        if (permit != null) {
            virtualThreads.start(permit);
        }
        return permit != null;
    }

    /** What came of counting a permit and a thread as room. */
    public enum Room {
        NONE,
        MADE,
        TAKEN
    }

    /**
     * For a queue that is full: starts its oldest task, which makes room, or with none waiting, the new one.
     *
     * @param accept accepts the new job without queueing it, unless the pool has shut down or its key is taken
     */
    public Room startForRoom(GroupJob<?> job, boolean grow, BooleanSupplier accept) {
        Group group = job.group;
        boolean waiting = group.hasStartable();
        boolean[] taken = {false};
        if (!waiting && !group.outOfTurn.couldStart(job, null)) {
            return Room.NONE;
        }
        Supplier<@Nullable Permit> take = () -> {
            Permit permit = waiting ? group.startNext(-1) : group.outOfTurn.claim(job, null);
            if (!waiting && permit != null) {
                try {
                    taken[0] = accept.getAsBoolean();
                } finally {
                    if (!taken[0]) {
                        group.release(permit);
                    }
                }
                return taken[0] ? permit : null;
            }
            return permit;
        };
        boolean started;
        if (group.virtual) {
            boolean unused = signal(group, false);
            started = virtualThreads.hasRoom() && startOnVirtualThread(take.get());
        } else {
            started = startOnWorker(
                    idle.reserve(
                            group.isOutsideSizing()
                                    ? Resize.Reason.GROUP_LIMIT
                                    : grow ? Resize.Reason.QUEUE_FULL : null),
                    take);
        }
        if (taken[0]) {
            boolean unused = signal(group, false);
            return Room.TAKEN;
        }
        return started || (waiting && !group.hasStartable()) ? Room.MADE : Room.NONE;
    }

    /** After a permit has been given back, or its task has returned, on a thread that may not be a worker. */
    void permitEnded(Group group) {
        if (group.virtual && context.settings().config.virtualThreads() && groups.hasDeclared()) {
            virtualThreads.dispatch(group);
            for (Group other : virtualThreads.active.listed()) {
                other.offerRoom();
            }
        }
        if (!context.runState.accepts(false) || (context.runState.isIdleAwaited() && !group.hasPermits())) {
            context.runState.advance();
        }
    }
}
