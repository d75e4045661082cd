package io.millrace.internal.group;

import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.Outcome;

/**
 * Slows a group's starts while all its tasks fail. A thread that sleeps between attempts slows its pool's queue by itself. A
 * retry here holds no permit, so without this a short outage would use up the attempts of a whole backlog.
 */
final class OutageBrake {
    private static final int FEWEST_FAILURES = 20;
    private static final long LONGEST_NANOS = 250_000_000;

    private final Counters counters;
    private final Runnable onRelease;

    private volatile boolean on;

    // Guarded by this object.
    private long completed;
    private int failuresInARow;

    OutageBrake(Counters counters, Runnable onRelease) {
        this.counters = counters;
        this.onRelease = onRelease;
    }

    boolean isOn() {
        return on;
    }

    /** For an attempt that has failed in a way that is retried. After a limit's worth in a row, no task starts for one back-off. */
    void attemptFailed(int limit, long backOffNanos, Alarms alarms) {
        if (!endsARun(limit)) {
            return;
        }
        try {
            alarms.add(
                    new Alarm() {
                        @Override
                        public void fire() {
                            release();
                        }
                    },
                    alarms.now() + Math.min(backOffNanos, LONGEST_NANOS));
        } catch (OutOfMemoryError noThread) {
            release();
        }
    }

    private boolean endsARun(int limit) {
        long now = counters.get(Outcome.COMPLETED);
        synchronized (this) {
            failuresInARow = now == completed ? failuresInARow + 1 : 1;
            completed = now;
            if (on || failuresInARow < Math.max(FEWEST_FAILURES, limit)) {
                return false;
            }
            failuresInARow = 0;
            on = true;
            return true;
        }
    }

    private void release() {
        on = false;
        onRelease.run();
    }
}
