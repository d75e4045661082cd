package io.millrace.internal.events;

import io.millrace.internal.evidence.FailedTask;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.support.Outcome;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Counts the tasks that throw or time out, for diagnosis, and keeps an example of each way. An example costs a stack
 * trace, so there is a new one only once the last has been read. Any thread may call any method.
 */
public final class RecentFailures {
    public final Way thrown = new Way();
    private final Way timedOut = new Way();
    private final Way expired = new Way();

    /** One way to fail. */
    public static final class Way {
        private final LongAdder count = new LongAdder();
        private volatile @Nullable FailedTask example;
        private volatile boolean wanted = true;

        /** Counts a failure, and returns whether it should be {@linkplain #describe described}. */
        public boolean count() {
            count.increment();
            return wanted;
        }

        public void describe(String taskName, Throwable cause) {
            wanted = false;
            example = textOf(taskName, cause);
        }

        private Sample.Count read() {
            Sample.Count seen = new Sample.Count(count.sum(), example);
            wanted = true;
            return seen;
        }
    }

    /** The way of a task that has ended so; null if it neither threw nor timed out. */
    public @Nullable Way wayOf(Outcome outcome, Throwable cause, boolean started) {
        if (outcome == Outcome.FAILED) {
            return thrown;
        }
        // orTimeout ends a task as a caller that completes its future does.
        if (outcome == Outcome.EXPIRED || (outcome == Outcome.CANCELLED && cause instanceof TimeoutException)) {
            return started ? timedOut : expired;
        }
        return null;
    }

    /** Null if the exception's own methods throw, or memory or stack run out. */
    public static @Nullable FailedTask textOf(String taskName, Throwable cause) {
        try {
            return FailedTask.of(taskName, Failures.causeOf(cause));
        } catch (Throwable unreadable) {
            return null;
        }
    }

    public Sample.Failures read() {
        return new Sample.Failures(thrown.read(), timedOut.read(), expired.read());
    }
}
