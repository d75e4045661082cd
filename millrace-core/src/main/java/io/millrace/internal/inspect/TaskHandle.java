package io.millrace.internal.inspect;

import io.millrace.Priority;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.GroupCancellations;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Worker;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.function.Function;

/** A way back to a listed task, which keeps none of the user's objects alive. Equal handles stand for the same task. */
sealed interface TaskHandle {
    /** Whether it could be cancelled when it was listed. */
    default boolean isCancellable() {
        return true;
    }

    /** Returns whether this call cancelled or interrupted the task. It runs the callbacks of the task's future. */
    boolean cancel();

    /** A job or a timer. */
    record OfFuture(WeakIdentity<Future<?>> reference) implements TaskHandle {
        OfFuture(Future<?> future) {
            this(new WeakIdentity<Future<?>>(future));
        }

        @Override
        public boolean isCancellable() {
            return !(reference.get() instanceof Job<?> job && job.isUnstarted() && Tasks.hidesItsFuture(job.work));
        }

        @Override
        public boolean cancel() {
            Future<?> future = reference.get();
            if (future == null || future.isDone() || !isCancellable()) {
                return false;
            }
            if (!(future instanceof Job<?> job)) {
                return future.cancel(true);
            }
            Object work = job.work;
            boolean cancelled = job.cancel(true);
            if (cancelled) {
                Tasks.cancelIfFuture(job.origin.context.name, work);
            }
            return cancelled;
        }
    }

    /** The task that a worker began after finishing so many others, and that has no open future. */
    record OnWorker(Worker worker, long finished) implements TaskHandle {

        @Override
        public boolean cancel() {
            return worker.interruptTask(finished);
        }
    }

    /** A bare task in a main lane. It is given a job, so that it can lose the race to start as other tasks do. */
    record InLane(LevelQueue level, long index, Function<Priority, Origin> origins) implements TaskHandle {

        @Override
        public boolean cancel() {
            if (!(level.lane.find(index, index + 1, Objects::nonNull) instanceof Runnable task)) {
                return false;
            }
            Origin origin = origins.apply(level.priority);
            Job<?> job = origin.newDetachedJob(task, null);
            origin.context.runState.hold();
            try {
                // At the head, a worker may already have the bare task in hand; whoever moves the head wins.
                boolean cancelled = level.lane.replace(index, task, job)
                        && (level.lane.headIndex() < index || level.pollIf(level.lane, job::equals) != null)
                        && job.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("The task was cancelled"));
                if (cancelled) {
                    Tasks.cancelIfFuture(origin.context.name, task);
                }
                return cancelled;
            } finally {
                origin.context.runState.release();
            }
        }
    }

    /** A bare task on a virtual thread, which runs nothing else. */
    record OnVirtualThread(WeakIdentity<Thread> reference) implements TaskHandle {
        @Override
        public boolean cancel() {
            Thread thread = reference.get();
            if (thread == null || !thread.isAlive()) {
                return false;
            }
            thread.interrupt();
            return true;
        }
    }

    /** A job that still runs, on no worker, although its future has ended. */
    record Outlived(WeakIdentity<Job<?>> reference) implements TaskHandle {
        @Override
        public boolean cancel() {
            Job<?> job = reference.get();
            if (job == null || job.work == null) {
                return false;
            }
            job.interruptIfOutlived();
            return true;
        }
    }

    /**
     * A bare task in a group's queue, where it has no fixed place. Submissions of one object cannot be told apart, so the
     * oldest of them is cancelled.
     */
    record InGroup(Group group, Priority priority, WeakIdentity<Runnable> reference, int ordinal)
            implements TaskHandle {
        @Override
        public boolean cancel() {
            Runnable task = reference.get();
            return task != null && GroupCancellations.cancelBare(group, priority, task);
        }
    }

    /** A bare task that cannot be taken out, by its identity hash and how many like it were listed before it. */
    record OutOfReach(int hash, int ordinal) implements TaskHandle {
        @Override
        public boolean isCancellable() {
            return false;
        }

        @Override
        public boolean cancel() {
            return false;
        }
    }
}
