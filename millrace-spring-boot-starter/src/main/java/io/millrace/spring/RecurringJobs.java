package io.millrace.spring;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;

/** The jobs that would run again. They end as soon as the context begins to close, as on Spring's schedulers. */
@SuppressWarnings("CollectionUndefinedEquality") // Jobs are compared by identity.
final class RecurringJobs {
    private final Set<Future<?>> jobs = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** For a job whose first timer is set. */
    void add(Future<?> job) {
        jobs.add(job);
        if (closed) {
            job.cancel(false);
        } else if (job.isDone()) {
            remove(job);
        }
    }

    void remove(Future<?> job) {
        jobs.remove(job);
    }

    void cancelAll() {
        closed = true;
        jobs.forEach(job -> job.cancel(false));
    }
}
