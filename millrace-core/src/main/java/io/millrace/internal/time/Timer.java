package io.millrace.internal.time;

import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.admission.Route;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Timing;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.RichJob;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task that waits in the timer wheel. When it is due, it becomes a {@link RichJob} in the run queues. */
public abstract class Timer extends Alarm implements Delayed, RichJob.PendingTimer {
    final Route route;

    @Nullable
    CapturedContext context;

    public @Nullable KeyQueue pinnedKey;

    Timer(Route route, @Nullable CapturedContext context) {
        this.route = route;
        this.context = context;
    }

    /** Accepts the timer, or throws the refusal. */
    final void start(Object task, long delayNanos) {
        if (route.key != null) {
            pinnedKey = timers().keys.pin(route.key);
        }
        Reason refusal;
        Throwable cause = null;
        try {
            refusal = add(timers().now() + LiveSettings.clamp(delayNanos));
        } catch (OutOfMemoryError noThread) {
            refusal = Reason.NO_THREAD;
            cause = noThread;
        }
        if (refusal != null) {
            unpin();
            throw timers().refusals.refuse(route, task, refusal, cause);
        }
    }

    private @Nullable Reason add(long deadline) {
        Reason refusal = timers().addTask(this, deadline, false);
        if (refusal != Reason.SHUT_DOWN || !route.options.continuation) {
            return refusal;
        }
        route.context.runState.hold(); // So that the pool does not find itself drained meanwhile.
        try {
            return timers().addTask(this, deadline, true);
        } finally {
            route.context.runState.release();
        }
    }

    /** Not a field, since there can be millions of timers. */
    final Timers timers() {
        return (Timers) route.alarms();
    }

    @Override
    public final boolean removeForJob() {
        return timers().removeWithJob(this);
    }

    /** Queues a job that was accepted as this timer, whatever the capacity. */
    final void dispatch(RichJob<?> job) {
        Timing timing = route.context.observers.drawForTimer();
        job.timedBy(timing == null ? null : timing.dueAgo(timers().now() - deadline()))
                .restartQueueTime();
        KeyQueue key = pinnedKey;
        if (key != null) {
            key.force((KeyedJob<?>) job, null);
        } else {
            route.level.forceDue(job);
        }
        job.timerFired();
        // The job is queued, so from here on a failure must not have it fired again.
        while (true) {
            try {
                job.onQueued();
                timers().placement.signalQueued(route.level, false);
                return;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    final void unpin() {
        KeyQueue key = pinnedKey;
        if (key != null) {
            key.unpin();
        }
    }

    /** The user's task; null once it has ended. Needs the timers' lock. */
    abstract @Nullable Object work();

    /** What the user holds, and would cancel. */
    public Future<?> future() {
        return (Future<?>) this;
    }

    public final Origin origin() {
        return route;
    }

    public final String taskName() {
        synchronized (timers().lock) {
            return route.nameOf(work());
        }
    }

    /** Zero unless it is periodic. */
    public long periodNanos() {
        return 0;
    }

    /** Called when its job has taken it out of the wheel. */
    void leftWheelForGood() {}

    /** Whether it is a periodic task that has run before, which the limit on timers must not stop. */
    boolean isPeriodicInProgress() {
        return false;
    }

    /** The job of its next run, made if need be; null if it has just been cancelled. */
    abstract @Nullable RichJob<?> pendingJob();

    /** Takes it out of the wheel and gives its work, if that can be done without a job; otherwise null. */
    @Nullable
    Runnable handBackWithoutJob() {
        return null;
    }

    /** Cancels it unless its task has started. */
    boolean cancelIfPending() {
        RichJob<?> job = pendingJob();
        return job != null && job.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("The pool was closed"));
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        return unit.convert(dueAt() - timers().now(), TimeUnit.NANOSECONDS);
    }

    private long dueAt() {
        synchronized (timers().lock) {
            return deadline();
        }
    }

    @Override
    public final int compareTo(Delayed other) {
        if (other instanceof Timer timer && timer.route.context == route.context) {
            return Long.compare(dueAt(), timer.dueAt());
        }
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
}
