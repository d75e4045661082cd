package io.millrace.internal.engine;

import io.millrace.TaskRejectedException.Reason;
import java.util.concurrent.Delayed;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A task that waits in the timer wheel. When it is due, it becomes a {@link RichJob} in the run queues. */
abstract class Timer extends Alarm implements Delayed {
    final View view;

    @Nullable
    CapturedContext context;

    @Nullable
    KeyQueue pinnedKey;

    Timer(View view, @Nullable CapturedContext context) {
        this.view = view;
        this.context = context;
    }

    /** Accepts the timer, or throws the refusal. */
    final void start(Object task, long delayNanos) {
        Engine engine = view.engine;
        if (view.key != null) {
            pinnedKey = engine.keys.pin(view.key);
        }
        Reason refusal;
        Throwable cause = null;
        try {
            refusal = engine.timers.addTask(
                    this, engine.timers.now() + Limits.clamp(delayNanos), view.options.continuation);
        } catch (OutOfMemoryError noThread) {
            refusal = Reason.NO_THREAD;
            cause = noThread;
        }
        if (refusal != null) {
            unpin();
            throw engine.refusals.refuse(view, task, refusal, cause);
        }
    }

    /** Queues a job that was accepted as this timer, whatever the capacity. */
    final void dispatch(RichJob<?> job) {
        job.timedBy(view.engine.observers.drawForTimer(this)).restartQueueTime();
        KeyQueue key = pinnedKey;
        if (key != null) {
            key.force(job, null);
        } else {
            view.backlog.forceDue(job);
        }
        job.timer = null;
        // The job is queued, so from here on a failure must not have it fired again.
        while (true) {
            try {
                job.queued();
                view.engine.placement.announce(view.backlog, false);
                return;
            } catch (OutOfMemoryError exhausted) {
                Heap.awaitRoom();
            }
        }
    }

    final void unpin() {
        KeyQueue key = pinnedKey;
        if (key != null) {
            key.unpin();
        }
    }

    /** Called when its job has taken it out of the wheel. */
    abstract void leftWheelForGood();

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
        return job != null && job.endIfUnstarted(Outcome.CANCELLED, new Abandoned("The pool was closed"));
    }

    @Override
    final boolean isTask() {
        return true;
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        return unit.convert(dueAt() - view.engine.timers.now(), TimeUnit.NANOSECONDS);
    }

    private long dueAt() {
        synchronized (view.engine.timers) {
            return deadline();
        }
    }

    @Override
    public final int compareTo(Delayed other) {
        if (other instanceof Timer timer && timer.view.engine == view.engine) {
            return Long.compare(dueAt(), timer.dueAt());
        }
        return Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
}
