package io.millrace.internal.task;

import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A job's queue and run timeouts. Each has an alarm, which only hands the expiry to a helper thread. */
public final class Deadline {
    private final RichJob<?> job;
    private final Alarms alarms;
    private final @Nullable TimeoutAlarm queueAlarm;
    private final @Nullable TimeoutAlarm runAlarm;
    private volatile long startBy;

    /** Made in numbers under overload, on a thread whose stack says nothing about the task. */
    public static final class Expired extends TimeoutException {
        private static final long serialVersionUID = 1L;

        public Expired(String message) {
            super(message);
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }

    private final class TimeoutAlarm extends Alarm {
        private final boolean forRun;

        TimeoutAlarm(boolean forRun) {
            this.forRun = forRun;
        }

        @Override
        public void fire() {
            alarms.runCallback(forRun ? Deadline.this::expireInRun : Deadline.this::expireInQueue);
        }
    }

    Deadline(RichJob<?> job) {
        this.job = job;
        this.alarms = job.origin.alarms();
        queueAlarm = job.origin.options.queueTimeoutNanos == 0 ? null : new TimeoutAlarm(false);
        runAlarm = job.origin.options.runTimeoutNanos == 0 ? null : new TimeoutAlarm(true);
        restart();
    }

    void restart() {
        if (queueAlarm != null) {
            startBy = alarms.now() + job.origin.options.queueTimeoutNanos;
        }
    }

    long queueTimeLeft() {
        return queueAlarm == null ? LiveSettings.FOREVER : startBy - alarms.now();
    }

    void armForQueue() {
        if (queueAlarm == null || !job.isUnstarted()) {
            return;
        }
        try {
            alarms.add(queueAlarm, startBy);
        } catch (OutOfMemoryError noThread) {
            // The task still expires, but only when a worker reaches it.
        }
        if (!job.isUnstarted()) {
            alarms.remove(queueAlarm);
        }
    }

    /** Throws if there is no thread to keep the time, so that the task fails and does not run without its timeout. */
    void armForRun() {
        if (queueAlarm != null) {
            alarms.remove(queueAlarm);
        }
        if (runAlarm != null) {
            alarms.add(runAlarm, alarms.now() + job.origin.options.runTimeoutNanos);
        }
    }

    void disarm() {
        if (queueAlarm != null) {
            alarms.remove(queueAlarm);
        }
        if (runAlarm != null) {
            alarms.remove(runAlarm);
        }
    }

    void expireInQueue() {
        if (job.isUnstarted()) {
            job.endIfUnstarted(Outcome.EXPIRED, expired("did not start", job.origin.options.queueTimeoutNanos));
        }
    }

    private void expireInRun() {
        job.endEarly(Outcome.EXPIRED, expired("did not finish", job.origin.options.runTimeoutNanos), true);
    }

    private Expired expired(String what, long nanos) {
        String task = job.origin.nameOf(job.work);
        return new Expired("Task " + Text.quote(task) + " of pool " + Text.quote(job.origin.context.name) + " " + what
                + " within " + Duration.ofNanos(nanos).toMillis() + " ms");
    }
}
