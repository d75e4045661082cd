package io.millrace.spring;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The jobs that would run again. They end as soon as the context begins to close, as on Spring's schedulers. */
final class RecurringJobs {
    private final Set<ScheduledJob> jobs = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** For a job whose first timer is set. */
    void add(ScheduledJob job) {
        jobs.add(job);
        if (closed) {
            job.cancel(false);
        } else if (job.isDone()) {
            remove(job);
        }
    }

    void remove(ScheduledJob job) {
        jobs.remove(job);
    }

    void cancelAll() {
        closed = true;
        jobs.forEach(job -> job.cancel(false));
    }
}
