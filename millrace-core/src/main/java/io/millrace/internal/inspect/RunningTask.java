package io.millrace.internal.inspect;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Permit;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A thread that is in one of the pool's tasks, as another thread sees it. It may move on at any moment. */
sealed interface RunningTask {
    @Nullable
    Thread thread();

    /** Changes when the thread ends the task. */
    long finished();

    boolean isLongLived();

    /** The outermost task, if it has a job. */
    @Nullable
    Job<?> job();

    /** The permit of its group, if it is in one. */
    @Nullable
    Permit permit();

    ThreadFacts.Task describe(RunTracker.Run run, long now);

    /** Null unless it is in a group that the user has declared. */
    default @Nullable Group group() {
        Permit permit = permit();
        return permit != null && permit.group.declared ? permit.group : null;
    }

    /** A worker, in whichever task it has now. */
    record OnWorker(Worker worker) implements RunningTask {
        // Written out, since a new JVM takes some 20 ms to link a record's own.
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof OnWorker task && task.worker == worker;
        }

        @Override
        public int hashCode() {
            return worker.hashCode();
        }

        @Override
        public @Nullable Thread thread() {
            return worker.thread;
        }

        @Override
        public long finished() {
            return worker.picker.finished();
        }

        @Override
        public boolean isLongLived() {
            return worker.longLived;
        }

        @Override
        public @Nullable Job<?> job() {
            Job<?> outermost = worker.outermostJob;
            return outermost != null && outermost.runner() == worker ? outermost : null;
        }

        @Override
        public @Nullable Permit permit() {
            return worker.waits.permit() instanceof Permit held ? held : null;
        }

        @Override
        public ThreadFacts.Task describe(RunTracker.Run run, long now) {
            return new ThreadFacts.Task(
                    worker.taskName,
                    worker.longLived,
                    false,
                    now - run.since(),
                    run.mostlyBlocked(),
                    run.mostlyAtSignal(),
                    run.stoodNanos(),
                    worker.picker.submittedInThisTask(),
                    heldKey(run));
        }

        private ThreadFacts.@Nullable HeldKey heldKey(RunTracker.Run run) {
            KeyQueue key = KeyQueue.heldBy(worker);
            if (key == null) {
                return null;
            }
            KeyBatch batch = worker.keyBatch;
            long waiting = key.size() - 1L + (batch == null ? 0 : batch.size());
            return new ThreadFacts.HeldKey(
                    key::describeKey, waiting, waiting > 0 && key.wasFedByHolderAfter(run.finished()));
        }
    }

    /** A virtual thread, which runs one task and ends. */
    record OnVirtualThread(Thread thread, Permit permit) implements RunningTask {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof OnVirtualThread task && task.thread == thread && task.permit == permit;
        }

        @Override
        public int hashCode() {
            return thread.hashCode();
        }

        @Override
        public long finished() {
            return permit.thread() == thread ? 0 : 1;
        }

        @Override
        public boolean isLongLived() {
            Job<?> job = job();
            return job != null && job.origin.options.longLived;
        }

        @Override
        public @Nullable Job<?> job() {
            return permit.entry() instanceof Job<?> job ? job : null;
        }

        /** It parks for I/O too, so its state says all. */
        Activity activity() {
            Thread.State state = thread.getState();
            Object blocker = LockSupport.getBlocker(thread);
            return state == Thread.State.RUNNABLE || state == Thread.State.NEW || state == Thread.State.TERMINATED
                    ? Activity.COMPUTING
                    : Activity.of(
                            state, blocker == null ? null : blocker.getClass().getName());
        }

        @Override
        public ThreadFacts.Task describe(RunTracker.Run run, long now) {
            Job<?> job = job();
            KeyQueue key = job instanceof KeyedJob<?> keyed ? keyed.keyQueue : null;
            return new ThreadFacts.Task(
                    job == null ? null : job.origin.options.name,
                    isLongLived(),
                    true,
                    now - run.since(),
                    run.mostlyBlocked(),
                    run.mostlyAtSignal(),
                    run.stoodNanos(),
                    false,
                    key == null ? null : new ThreadFacts.HeldKey(key::describeKey, key.size() - 1L, false));
        }
    }
}
