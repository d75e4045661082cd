package io.millrace.internal.engine;

import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** A job's queue and run timeouts. Each has an alarm, which only hands the expiry to a helper thread. */
final class Deadline {
    private final RichJob<?> job;
    private final Alarms alarms;
    private final Bell queueBell = new Bell(false);
    private final Bell runBell = new Bell(true);
    private volatile long startBy;

    /** Made in numbers under overload, on a thread whose stack says nothing about the task. */
    static final class Expired extends TimeoutException {
        private static final long serialVersionUID = 1L;

        Expired(String message) {
            super(message);
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }

    private final class Bell extends Alarm {
        private final boolean forRun;

        Bell(boolean forRun) {
            this.forRun = forRun;
        }

        @Override
        boolean isTask() {
            return false;
        }

        @Override
        void fire() {
            alarms.runCallback(forRun ? Deadline.this::expireInRun : Deadline.this::expireInQueue);
        }
    }

    Deadline(RichJob<?> job) {
        this.job = job;
        this.alarms = job.view.alarms();
        restart();
    }

    void restart() {
        long timeout = job.view.options.queueTimeoutNanos;
        startBy = timeout == 0 ? Long.MAX_VALUE : alarms.now() + timeout;
    }

    long queueTimeLeft() {
        return job.view.options.queueTimeoutNanos == 0 ? Limits.FOREVER : startBy - alarms.now();
    }

    void armForQueue() {
        if (job.view.options.queueTimeoutNanos == 0 || !job.isUnstarted()) {
            return;
        }
        try {
            alarms.add(queueBell, startBy);
        } catch (OutOfMemoryError noThread) {
            // The task still expires, but only when a worker reaches it.
        }
        if (!job.isUnstarted()) {
            alarms.remove(queueBell);
        }
    }

    /** Throws if there is no thread to keep the time, so that the task fails and does not run unwatched. */
    void armForRun() {
        if (job.view.options.queueTimeoutNanos != 0) {
            alarms.remove(queueBell);
        }
        if (job.view.options.runTimeoutNanos != 0) {
            alarms.add(runBell, alarms.now() + job.view.options.runTimeoutNanos);
        }
    }

    void disarm() {
        if (job.view.options.queueTimeoutNanos != 0) {
            alarms.remove(queueBell);
        }
        if (job.view.options.runTimeoutNanos != 0) {
            alarms.remove(runBell);
        }
    }

    void expireInQueue() {
        if (job.isUnstarted()) {
            job.endIfUnstarted(Outcome.EXPIRED, expired("did not start", job.view.options.queueTimeoutNanos));
        }
    }

    private void expireInRun() {
        job.end(Outcome.EXPIRED, expired("did not finish", job.view.options.runTimeoutNanos), true);
    }

    private Expired expired(String what, long nanos) {
        String task = job.view.nameOf(job.work);
        return new Expired("Task " + Log.quote(task) + " of pool " + Log.quote(job.view.context.name) + " " + what
                + " within " + Duration.ofNanos(nanos).toMillis() + " ms");
    }
}
