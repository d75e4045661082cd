package io.millrace.internal.time;

import io.millrace.internal.admission.Route;
import io.millrace.internal.task.RichJob;
import java.util.concurrent.Future;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The back-off before one attempt of a {@link RetriedTask}. It pins no key, since the task keeps its key throughout. */
final class RetryTimer extends Timer {
    private final RichJob<?> attempt;

    /** Negative if the attempt may start. */
    private final LongSupplier furtherWait;

    RetryTimer(Route route, RichJob<?> attempt, LongSupplier furtherWait) {
        super(route, null);
        this.furtherWait = furtherWait;
        this.attempt = attempt;
        attempt.waitBehind(this, null);
    }

    @Override
    public void fire() {
        long nanos = furtherWait.getAsLong();
        if (nanos < 0 || !waitFor(nanos)) {
            dispatch(attempt);
        }
    }

    /** Whoever cancels the attempt ends it first, and then takes this lock to remove the timer. */
    private boolean waitFor(long nanos) {
        Timers timers = timers();
        synchronized (timers.lock) {
            return attempt.isUnstarted() && timers.addTask(this, timers.now() + nanos, true) == null;
        }
    }

    @Override
    @Nullable
    Object work() {
        return attempt.work;
    }

    @Override
    public Future<?> future() {
        return attempt.schedule() instanceof Future<?> periodic ? periodic : attempt.future();
    }

    @Override
    RichJob<?> pendingJob() {
        return attempt;
    }
}
