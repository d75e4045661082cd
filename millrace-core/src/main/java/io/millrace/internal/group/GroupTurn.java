package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.queue.Spin;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.GroupedWork;
import io.millrace.internal.worker.Worker;
import org.jspecify.annotations.Nullable;

/**
 * One worker's turn in a group. It runs the task whose permit it was given, and then the group's next tasks for as long as
 * no other work has a claim on the worker. In a group with a limit the worker is outside the pool's sizing meanwhile, just as
 * the threads of a pool of that size would be.
 */
final class GroupTurn implements GroupedWork.Turn {
    /** After so many tasks in a row, an empty queue is given a moment to fill before the permit is given back. */
    private static final int STREAK = 8;

    private static final long LINGER_NANOS = 4_000;

    private final Permit first;
    private final Group group;

    GroupTurn(Permit first) {
        this.first = first;
        group = first.group;
    }

    @Override
    public void run(Worker worker) {
        boolean outsideSizing = group.settings().outsideSizing;
        Permit permit = first;
        if (outsideSizing) {
            worker.leaveSizing();
        }
        try {
            while (permit != null) {
                if (outsideSizing) {
                    group.groups.giveThreadIfAtTarget(group);
                }
                permit = runWith(permit, worker, outsideSizing);
            }
        } finally {
            if (outsideSizing) {
                worker.rejoinSizing();
            }
        }
        // The worker may go to other work, and leave the permit to another.
        group.groups.idle.signalIfWorkWaits();
    }

    /** Returns the next permit, if the worker is to stay. */
    private @Nullable Permit runWith(Permit permit, Worker worker, boolean outsideSizing) {
        Permit outer = permit.enter();
        boolean stays = false;
        Permit next = null;
        try {
            int streak = 0;
            do {
                perform(permit, worker);
                Thread.interrupted();
                stays = mayStay(worker, outsideSizing);
            } while (stays && (group.takePlain(permit) || (streak >= STREAK && linger(permit))) && ++streak != 0);
        } finally {
            next = group.exchange(permit.exit(outer) ? permit : null, stays, -1);
        }
        if (next != null && group.hasStartable()) {
            group.groups.idle.signal();
        }
        return next;
    }

    private boolean linger(Permit permit) {
        if (!Spin.USEFUL) {
            return false;
        }
        Spin.pause(LINGER_NANOS);
        return group.takePlain(permit);
    }

    private boolean mayStay(Worker worker, boolean outsideSizing) {
        return !worker.context.runState.isHalted()
                && ((outsideSizing && worker.scheduler.idle.isBelowMaximum())
                        || (worker.picker.hasNothingElse() && !group.groups.onWorkers.hasStartableBesides(group)));
    }

    private void perform(Permit permit, Worker worker) {
        Object entry = requireNonNull(permit.entry());
        worker.picker.noteGiven(permit.priority, permit.wasSubmittedByATask() ? 1 : 0, false);
        if (entry instanceof Job<?> job) {
            worker.perform(job);
        } else {
            worker.beginRun();
            try {
                group.runBare((Runnable) entry, permit);
            } finally {
                worker.endOtherRun();
            }
        }
    }
}
