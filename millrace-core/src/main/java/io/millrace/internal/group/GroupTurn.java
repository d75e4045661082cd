package io.millrace.internal.group;

import static io.millrace.internal.group.TenantSorter.TINY_WINDOW_NANOS;
import static io.millrace.internal.group.TenantSorter.WINDOW;
import static java.util.Objects.requireNonNull;

import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.GroupedWork;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One worker's turn in a group. It runs the task whose permit it was given, and then the group's next tasks for as long as
 * no other work has a claim on the worker. In a group with a limit the worker is outside the pool's sizing meanwhile, just as
 * the threads of a pool of that size would be.
 */
final class GroupTurn implements GroupedWork.Turn, Predicate<Object> {
    /** After so many tasks in a row, an empty queue is given a moment to fill before the permit is given back. */
    private static final int STREAK = 8;

    private static final long WAKE_UP_NANOS = 50_000;
    private static final long LINGER_NANOS = 4_000;
    private static final long COLLISION_NANOS = 200;
    private static final int COLLISIONS_BEFORE_BACKOFF = 4;
    private static final long NAP_NANOS = 100_000;
    private static final int MOST_NAPS = 16;

    private final Permit first;
    private final Group group;
    private int costlyCollisions;
    private int sinceTimed;
    private long timedAt;
    private int epoch;

    /** Opened once it has run enough tasks in a row to be worth that. */
    private Counters.@Nullable Tally tally;

    GroupTurn(Permit first) {
        this.first = first;
        group = first.group;
    }

    @Override
    public void run(Worker worker) {
        boolean outsideSizing = group.isOutsideSizing();
        Permit permit = first;
        try {
            if (outsideSizing && !worker.isOutsideSizing()) {
                group.groups.idle.waits.setOutsideSizing(worker, true);
                group.groups.idle.offerPlace();
            }
            while (permit != null) {
                if (outsideSizing) {
                    group.groups.dispatcher.giveThreadIfAtTarget(group);
                }
                group.groups.dispatcher.superviseIfFull(group);
                permit = runWith(permit, worker, outsideSizing);
            }
        } finally {
            if (tally != null) {
                group.counters.close(tally);
            }
            if (worker.isOutsideSizing()) {
                group.groups.idle.waits.setOutsideSizing(worker, false);
            }
        }
        // The worker may go to other work, and leave the permit to another.
        group.groups.idle.signalIfWorkWaits();
    }

    /** Returns the next permit, if the worker is to stay. */
    private @Nullable Permit runWith(Permit permit, Worker worker, boolean outsideSizing) {
        permit.inTurn = true;
        Permit outer = permit.enter();
        boolean stays = false;
        Permit next = null;
        try {
            int streak = 0;
            while (true) {
                if (streak == 0) {
                    performAndTime(permit, worker);
                } else if (permit.collided) {
                    performAfterCollision(permit, worker, outsideSizing);
                } else {
                    perform(permit, worker);
                }
                Thread.interrupted();
                if (streak == STREAK && ++sinceTimed == WINDOW) {
                    runWindowIfTiny(permit, worker, outsideSizing);
                }
                stays = mayStay(worker, outsideSizing);
                if (!stays || !(group.takeNext(permit) || (streak == STREAK && linger(permit, worker)))) {
                    break;
                }
                stays = false; // If the next run throws, no task may be taken that nobody would run.
                if (streak < STREAK && ++streak == STREAK) {
                    timedAt = System.nanoTime();
                    openTally();
                }
                // The end of a tenant's task may have let another of its tasks start.
                if (permit.tenant != null
                        && group.settings().config.limitPerTenant().isPresent()) {
                    passOnWork(outsideSizing);
                }
            }
        } finally {
            next = group.exchange.swap(permit.exit(outer) ? permit : null, stays, -1);
        }
        if (next != null && group.hasStartable()) {
            group.groups.idle.signal();
        }
        return next;
    }

    /**
     * While bare tasks are so tiny that a window of them takes microseconds, the choice of the next is made once for the window,
     * and only what must stop a task from starting is checked for each.
     */
    private void runWindowIfTiny(Permit permit, Worker worker, boolean outsideSizing) {
        sinceTimed = 0;
        Lane lane = group.queue.levels[1].lane;
        while (wasTiny() && worker.context.settings().buffered) {
            epoch = group.epoch;
            if (!mayStay(worker, outsideSizing) || !group.mayReusePermits() || !group.queue.isPlain()) {
                return;
            }
            long head = lane.headIndex();
            for (int taken = 0; taken < WINDOW; taken++) {
                Object entry = pollInWindow(permit, lane);
                if (entry == null && !lane.looksReady()) {
                    Spin.pause(LINGER_NANOS); // Right behind the submitter, it would contend for each cache line.
                    entry = pollInWindow(permit, lane);
                }
                if (entry == null) {
                    sinceTimed = taken;
                    return;
                }
                permit.setEntry(entry);
                group.queue.levels[1].waiters.roomMayHaveOpened();
                performBare((Runnable) entry, permit, worker);
                Thread.interrupted();
            }
            if (lane.headIndex() > head + WINDOW) {
                return;
            }
        }
    }

    private @Nullable Object pollInWindow(Permit permit, Lane lane) {
        return permit.isUnchanged() && !group.groups.context.runState.isHalted() ? lane.pollIf(this) : null;
    }

    /** Whether a task may join the window. It is asked once the task is seen, so one that follows a change obeys it. */
    @Override
    public boolean test(Object entry) {
        return !(entry instanceof Job || entry instanceof TenantTask) && group.epoch == epoch;
    }

    private boolean wasTiny() {
        long before = timedAt;
        timedAt = System.nanoTime();
        return timedAt - before < TINY_WINDOW_NANOS;
    }

    private void openTally() {
        try {
            tally = tally != null ? tally : group.counters.openTally();
        } catch (OutOfMemoryError exhausted) { // The shared count will do.
        }
    }

    private void passOnWork(boolean outsideSizing) {
        if (group.hasStartable()) {
            if (outsideSizing) {
                group.groups.dispatcher.giveThreadIfAtTarget(group);
            }
            group.groups.idle.signal();
        }
        group.groups.dispatcher.superviseIfFull(group);
    }

    private void performAndTime(Permit permit, Worker worker) {
        long began = System.nanoTime();
        perform(permit, worker);
        boolean isShort = System.nanoTime() - began < WAKE_UP_NANOS;
        if (group.tasksAreShort != isShort) {
            group.tasksAreShort = isShort;
        }
    }

    /** One worker alone gets through tasks that take less time than a collision costs, so the others stand back for a moment. */
    private void performAfterCollision(Permit permit, Worker worker, boolean outsideSizing) {
        long began = System.nanoTime();
        perform(permit, worker);
        costlyCollisions = System.nanoTime() - began < COLLISION_NANOS ? costlyCollisions + 1 : 0;
        if (costlyCollisions == COLLISIONS_BEFORE_BACKOFF) {
            costlyCollisions = 0;
            standBack(worker, outsideSizing);
        }
    }

    /** Naps for as long as the other workers end tasks faster than they would with this one's help. */
    private void standBack(Worker worker, boolean outsideSizing) {
        long completed = group.counters.get(Outcome.COMPLETED);
        for (int naps = 0; naps < MOST_NAPS; naps++) {
            long began = System.nanoTime();
            long before = completed;
            LockSupport.parkNanos(NAP_NANOS);
            completed = group.counters.get(Outcome.COMPLETED);
            if ((completed - before) * 2 * COLLISION_NANOS < System.nanoTime() - began
                    || !mayStay(worker, outsideSizing)) {
                return;
            }
        }
    }

    private boolean linger(Permit permit, Worker worker) {
        if (!Spin.USEFUL || group.queue.isReady()) {
            return false;
        }
        Spin.pause(LINGER_NANOS);
        return !worker.context.runState.isHalted() && group.takeNext(permit);
    }

    private boolean mayStay(Worker worker, boolean outsideSizing) {
        return !worker.context.runState.isHalted()
                && outsideSizing == group.isOutsideSizing()
                && outsideSizing == worker.isOutsideSizing()
                && ((outsideSizing && worker.scheduler.idle.isBelowMaximum())
                        || (worker.picker.hasNothingElse() && !group.groups.onWorkers.hasStartableBesides(group)));
    }

    private void perform(Permit permit, Worker worker) {
        Object entry = requireNonNull(permit.entry());
        worker.picker.noteGiven(permit.priority, permit.wasSubmittedByATask() ? 1 : 0, false);
        if (entry instanceof Job<?> job) {
            worker.perform(job);
        } else {
            performBare((Runnable) entry, permit, worker);
        }
    }

    private void performBare(Runnable task, Permit permit, Worker worker) {
        worker.beginRun();
        try {
            group.bareTasks.run(task, permit, tally);
        } finally {
            worker.endOtherRun();
        }
    }
}
