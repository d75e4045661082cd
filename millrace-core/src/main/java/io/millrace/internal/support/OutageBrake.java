package io.millrace.internal.support;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Slows a group's starts while all its tasks fail. A thread that sleeps between attempts slows its pool's queue by itself. A
 * retry here holds no permit, so without this a short outage would use up the attempts of a whole backlog.
 */
public final class OutageBrake {
    private static final int FEWEST_FAILURES = 20;
    private static final long LONGEST_NANOS = 250_000_000;

    private final Counters counters;
    private final Runnable onRelease;

    private volatile boolean on;

    // Guarded by this object.
    private long completed;
    private int failuresInARow;

    /** The tenant of all those failures, if they have one. Its trouble is no reason to hold up the others. */
    private @Nullable Integer onlyTenant;

    public OutageBrake(Counters counters, Runnable onRelease) {
        this.counters = counters;
        this.onRelease = onRelease;
    }

    public boolean isOn() {
        return on;
    }

    /** For an attempt that has failed in a way that is retried. After a limit's worth in a row, no task starts for one back-off. */
    public void attemptFailed(@Nullable Integer tenant, int limit, long backOffNanos, Alarms alarms) {
        if (!endsARun(tenant, limit)) {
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

    private boolean endsARun(@Nullable Integer tenant, int limit) {
        long now = counters.get(Outcome.COMPLETED);
        synchronized (this) {
            failuresInARow = now == completed ? failuresInARow + 1 : 1;
            completed = now;
            onlyTenant = failuresInARow == 1 || Objects.equals(onlyTenant, tenant) ? tenant : null;
            if (on || onlyTenant != null || failuresInARow < Math.max(FEWEST_FAILURES, limit)) {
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
