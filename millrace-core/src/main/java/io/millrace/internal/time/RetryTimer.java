package io.millrace.internal.time;

import io.millrace.internal.admission.Route;
import io.millrace.internal.task.RichJob;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The back-off before one attempt of a {@link RetriedTask}. It pins no key, since the task keeps its key throughout. */
final class RetryTimer extends Timer {
    private final RichJob<?> attempt;

    RetryTimer(Route route, RichJob<?> attempt) {
        super(route, null);
        this.attempt = attempt;
        attempt.waitBehind(this, null);
    }

    @Override
    public void fire() {
        dispatch(attempt);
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
