package io.millrace.cluster;

import java.util.concurrent.TimeUnit;

/**
 * How many tasks of one type a node should have waiting in each queue's feed. Short tasks need many, to hide the round
 * trip. Long ones need one, or a slow node would sit on work that another could do. The worker's lock guards it.
 */
final class Prefetch {
    private static final int MOST = 512;

    /** The work to keep in hand: several round trips, and too little for anyone to miss. */
    private static final long HORIZON_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private long meanNanos;
    private int running;

    /** Grows with each start, and collapses when short tasks wait behind something else. */
    private int earned = 1;

    int target() {
        long byLength = meanNanos == 0 ? 1 : HORIZON_NANOS * Math.max(1, running) / meanNanos;
        // A pool grows only while it sees a backlog, and many threads take tasks in bursts.
        long byThreads = 1L + running / 4;
        return (int) Math.min(Math.max(byLength, byThreads), earned);
    }

    void started() {
        running++;
        earned = Math.min(earned + 1, MOST);
    }

    /** The time is zero if the handler was not reached. */
    void stopped(long nanos) {
        running--;
        if (nanos > 0) {
            meanNanos = Math.max(1, meanNanos == 0 ? nanos : meanNanos + (nanos - meanNanos) / 8);
        }
    }

    void stalled() {
        earned = 1;
    }
}
