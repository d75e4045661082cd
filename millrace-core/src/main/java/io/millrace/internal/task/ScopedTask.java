package io.millrace.internal.task;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.support.RunState;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One task's membership of a {@link Scope}: from before it is submitted, until its future is done and it has left its
 * thread. A periodic task keeps one for all its runs. Any thread may call any method.
 *
 * <p>A stop takes out only tasks that are known to be accepted. A submitter sets {@code accepted} and then checks for a
 * stop; a stop does the reverse. So a task that is submitted as its scope stops is either handed back or refused, and
 * never both.
 */
public final class ScopedTask {
    private final Scope scope;
    private final Supplier<@Nullable RichJob<?>> currentJob;
    private final @Nullable Future<?> schedule;
    private final InterruptibleRun run = new InterruptibleRun();

    private volatile boolean accepted;
    private volatile boolean toldOfEnd;
    private volatile @Nullable RichJob<?> cleanedUpJob;
    private volatile @Nullable Thread thread;

    /** @param schedule the future of a periodic task */
    public ScopedTask(Scope scope, Supplier<@Nullable RichJob<?>> currentJob, @Nullable Future<?> schedule) {
        this.scope = scope;
        this.currentJob = currentJob;
        this.schedule = schedule;
    }

    /**
     * Joins the scope and its ancestors, then submits the task.
     *
     * @param submit says whether the pool took the task, or throws the refusal
     * @param refusal makes the exception for a scope that takes no more tasks
     */
    public boolean submit(boolean continuation, BooleanSupplier submit, Supplier<RuntimeException> refusal) {
        boolean taken = false;
        try {
            if (join(continuation)) {
                taken = submit.getAsBoolean();
            } else if (acceptToCancel()) {
                taken = true;
            } else {
                throw refusal.get();
            }
        } finally {
            if (!taken) {
                leave();
            }
        }
        accepted = taken;
        if (taken && scope.isCancelled()) {
            cancel();
            return true;
        }
        Scope.State state = scope.state();
        if (taken && state == Scope.State.STOPPED) {
            if (cancelIfUnstarted("Its scope was stopped")) {
                throw refusal.get();
            }
            stopRetrying(); // Its first attempt may have failed already.
        }
        if (taken && scope.isClosing()) {
            cancelIfNotDue();
        }
        if (state != Scope.State.OPEN) {
            endSchedule();
        }
        return taken;
    }

    private boolean join(boolean continuation) {
        for (Scope each = scope; each != null; each = each.parent) {
            if (!each.add(this, continuation)) {
                return false;
            }
        }
        return true;
    }

    private boolean acceptToCancel() {
        RichJob<?> job = currentJob.get();
        return job != null && scope.acceptToCancel(job);
    }

    /** The scope of the task that the current thread is running, be there other tasks below it on the stack or not. */
    public static @Nullable Scope scopeOfCurrentTask() {
        TaskStack stack = TaskStack.acquire();
        try {
            return stack.top().scope;
        } finally {
            stack.release();
        }
    }

    <R extends @Nullable Object> R call(Callable<R> work) {
        thread = Thread.currentThread();
        if (scope.isCancelled() && cancel()) {
            throw new PoolCancellation("Its scope was cancelled");
        }
        TaskStack stack = TaskStack.acquire();
        TaskStack.Frame frame = stack.top();
        Scope outer = frame.scope;
        frame.scope = scope;
        try {
            return run.call(work);
        } finally {
            frame.scope = outer;
            stack.release();
        }
    }

    void jobLeftThread() {
        thread = null;
    }

    /** Nothing of its job runs any more, or ever will. */
    void jobCleanedUp(RichJob<?> job) {
        if (schedule == null) {
            cleanedUpJob = job;
            if (toldOfEnd) {
                leave();
            } else {
                for (Scope each = scope; each != null; each = each.parent) {
                    each.signalIfEmpty();
                }
            }
        }
    }

    /** Its future is done. This and {@link #jobCleanedUp} each write and then look for the other, so one of them leaves. */
    void jobEnded(PoolFuture<?> future, Outcome outcome, @Nullable Throwable cause) {
        if (schedule == null) {
            try {
                tellIfFailed(future, outcome, cause);
            } finally {
                toldOfEnd = true;
                if (cleanedUpJob != null) {
                    leave();
                }
            }
        }
    }

    /** A task has failed unless it gave a result, or a user gave up on it. */
    public void tellIfFailed(PoolFuture<?> future, Outcome outcome, @Nullable Throwable cause) {
        Scope.FailureHandler handler = cause == null ? null : scope.failureHandler();
        if (cause == null || handler == null) {
            return;
        }
        RunState pool = future.origin.context.runState;
        // A stop ends an open stage with a plain cancel, which cannot be told from a user's.
        boolean byShutdown = pool.isStopped() || (cause instanceof PoolCancellation && !pool.accepts(false));
        boolean byUser = outcome == Outcome.HANDED_BACK
                || (outcome == Outcome.CANCELLED && cause instanceof CancellationException);
        if (byShutdown || !byUser) {
            handler.taskFailed(future, cause);
        }
    }

    boolean isPeriodic() {
        return schedule != null;
    }

    boolean hasFinished() {
        RichJob<?> job = cleanedUpJob;
        return job != null && job.future().isDone();
    }

    public void cancelIfWaiting() {
        RichJob<?> job = acceptedJob();
        if (job != null && job.isUnstarted()) {
            cancel();
        }
    }

    /**
     * For a scope that is cancelled. Returns false if the task is left to another: to its submitter, who is still at work;
     * or to a worker, because its future is hidden and only its run can end that.
     */
    public boolean cancel() {
        RichJob<?> first = currentJob.get();
        if (first == null) {
            return true;
        }
        RichJob<?> job = first.currentAttempt();
        Object work = job.work;
        if (Tasks.hidesItsFuture(work) && job.timer == null) {
            endSchedule();
            run.interrupt();
            return false;
        }
        if (!accepted && job == first && job.isUnstarted()) {
            return false;
        }
        endSchedule();
        first.future().cancel(true);
        job.cancel(true);
        job.interruptIfOutlived();
        Tasks.cancelIfFuture(job.origin.context.name, work);
        return true;
    }

    public void stopRetrying() {
        RichJob<?> first = currentJob.get();
        if (first != null) {
            first.stopRetrying();
        }
    }

    public void leave() {
        for (Scope each = scope; each != null; each = each.parent) {
            each.remove(this);
        }
    }

    public void endSchedule() {
        if (schedule != null && accepted) {
            schedule.cancel(false);
        }
    }

    /** Returns whether it was a timer that is not yet due. */
    public boolean cancelIfNotDue() {
        RichJob<?> job = acceptedJob();
        return job != null
                && job.timer instanceof Delayed timer
                && timer.getDelay(TimeUnit.NANOSECONDS) > 0
                && cancelIfUnstarted("Its scope was closed");
    }

    private boolean cancelIfUnstarted(String why) {
        RichJob<?> job = currentJob.get();
        return job != null && job.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation(why));
    }

    /** Its job, for a stop to take; null until its submitter has said that it is accepted. */
    public @Nullable RichJob<?> acceptedJob() {
        RichJob<?> first = accepted ? currentJob.get() : null;
        return first == null ? null : first.currentAttempt();
    }

    public void interrupt() {
        run.interrupt();
    }

    /** The thread that is running it, or that is completing its future after a run. */
    public @Nullable Thread thread() {
        return thread;
    }
}
