package io.millrace.cluster;

import io.millrace.Retry;
import io.millrace.Submitter;
import org.jspecify.annotations.Nullable;

/** A handler with its type, and its options as they were when it was added. */
final class Registration<T extends @Nullable Object, R extends @Nullable Object> {
    final TaskType<T, R> type;
    final Handler<ClusterTask<T>, R> handler;

    /** The broker has accepted these tasks already, so the pool may neither refuse nor drop them. */
    final Submitter submitter;

    /** The submitter as it was given. */
    final Submitter place;

    private final Retry retry;

    Registration(TaskType<T, R> type, Handler<ClusterTask<T>, R> handler, HandlerOptions options) {
        this.type = type;
        this.handler = handler;
        place = options.submitter;
        // The node counts the attempts, and the pool must not add its own.
        Submitter once = place.retry().isPresent() ? place.withRetry(Retry.upTo(1)) : place;
        submitter = once.asContinuation().withName(type.name());
        retry = options.retry;
    }

    boolean retries(Throwable failure, int failures) {
        try {
            return failures < retry.attempts() && retry.condition().test(failure);
        } catch (RuntimeException | Error e) {
            Log.warn("The test for a retry threw for a '" + type + "' task", e);
            return false;
        }
    }

    long backoffMillis(int failures) {
        return Check.millis(retry.delayAfter(failures));
    }
}
