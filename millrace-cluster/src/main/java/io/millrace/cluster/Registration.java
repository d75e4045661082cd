package io.millrace.cluster;

import io.millrace.Submitter;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A handler with its type, and its options as they were when it was added. */
final class Registration<T extends @Nullable Object, R extends @Nullable Object> {
    final TaskType<T, R> type;
    final Handler<ClusterTask<T>, R> handler;

    /** The broker has accepted these tasks already, so the pool may neither refuse nor drop them. */
    final Submitter submitter;

    private final int attempts;
    private final long firstBackoffMillis;
    private final long longestBackoffMillis;
    private final Predicate<Throwable> retryWhen;

    Registration(TaskType<T, R> type, Handler<ClusterTask<T>, R> handler, HandlerOptions options) {
        this.type = type;
        this.handler = handler;
        submitter = options.submitter.asContinuation().withName(type.name());
        attempts = options.attempts;
        firstBackoffMillis = Check.millis(options.firstBackoff);
        longestBackoffMillis = Check.millis(options.longestBackoff);
        retryWhen = options.retryWhen;
    }

    boolean retries(Throwable failure, int failures) {
        try {
            return failures < attempts && retryWhen.test(failure);
        } catch (RuntimeException | Error e) {
            Log.warn("retryWhen threw for a '" + type + "' task", e);
            return false;
        }
    }

    long backoffMillis(int failures) {
        double full = Math.min(Math.scalb((double) firstBackoffMillis, failures - 1), (double) longestBackoffMillis);
        return (long) Math.ceil(full * ThreadLocalRandom.current().nextDouble(0.5, 1));
    }
}
