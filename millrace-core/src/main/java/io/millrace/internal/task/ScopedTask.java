package io.millrace.internal.task;

import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import java.util.concurrent.Callable;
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
            for (Scope each = scope; each != null; each = each.parent) {
                if (!each.add(this, continuation)) {
                    throw refusal.get();
                }
            }
            taken = submit.getAsBoolean();
        } finally {
            if (!taken) {
                leave();
            }
        }
        accepted = taken;
        Scope.State state = scope.state();
        if (taken && state == Scope.State.STOPPED && cancelIfUnstarted("Its scope was stopped")) {
            throw refusal.get();
        }
        if (state != Scope.State.OPEN) {
            endSchedule();
        }
        return taken;
    }

    <R extends @Nullable Object> R call(Callable<R> work) {
        thread = Thread.currentThread();
        return run.call(work);
    }

    /** Its job has returned or will never start. */
    void jobCleanedUp(RichJob<?> job) {
        thread = null;
        if (schedule == null) {
            cleanedUpJob = job;
            jobEnded();
        }
    }

    /** Its job's future is done. This and {@link #jobCleanedUp} each write and then look for the other, so one of them leaves. */
    void jobEnded() {
        if (hasFinished()) {
            leave();
        }
    }

    boolean hasFinished() {
        RichJob<?> job = cleanedUpJob;
        return job != null && job.isDone();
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
        return accepted ? currentJob.get() : null;
    }

    public void interrupt() {
        run.interrupt();
    }

    /** The thread that is running it, or that is completing its future after a run. */
    public @Nullable Thread thread() {
        return thread;
    }
}
