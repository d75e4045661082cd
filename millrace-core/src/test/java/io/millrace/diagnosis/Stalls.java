package io.millrace.diagnosis;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Measures how late the machine wakes a thread. Where it stands still, a program really is sicker than it was written. */
final class Stalls implements AutoCloseable {
    private static final long BEAT_NANOS = 50_000_000;

    /** Under the default window, a task that waits so long is late. */
    private static final Duration LONGEST = Duration.ofSeconds(1);

    private static final double LARGEST_SHARE = 0.5;

    private final long began = System.nanoTime();
    private volatile long longest;
    private volatile long lost;
    private volatile long beatAt = began;
    private volatile boolean closed;

    Stalls() {
        Thread thread = new Thread(this::beat, "stalls");
        thread.setDaemon(true);
        thread.start();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes.
    private void beat() {
        while (!closed) {
            LockSupport.parkNanos(BEAT_NANOS);
            long late = lateNow();
            longest = Math.max(longest, late);
            lost += late;
            beatAt = System.nanoTime();
        }
    }

    private long lateNow() {
        return Math.max(0, System.nanoTime() - beatAt - BEAT_NANOS);
    }

    /** Has the test reported as skipped if the machine has stalled too much for a verdict. */
    void assumeFew(Throwable verdict) {
        Duration worst = Duration.ofNanos(Math.max(lateNow(), longest));
        double share = (double) lost / (System.nanoTime() - began);
        assumeTrue(
                worst.compareTo(LONGEST) < 0 && share < LARGEST_SHARE,
                () -> "The machine stalled for up to %d ms, and for %.0f%% of the time: %s"
                        .formatted(worst.toMillis(), 100 * share, verdict.getMessage()));
    }

    @Override
    public void close() {
        closed = true;
    }
}
