package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;

/** A percentile, in microseconds, of how late timers run; four are due in a millisecond. */
record Lateness(int timers, int percentile) implements Probe {
    private static final long SPACING_NANOS = 250_000;

    @Override
    public double measure(Contender pool) {
        SplittableRandom random = new SplittableRandom(1);
        long[] lateNanos = new long[timers];
        CountDownLatch fired = new CountDownLatch(timers);
        try (Scheduler scheduler = Scheduler.start(pool)) {
            Waits.await(scheduler.checkpoint());
            for (int i = 0; i < timers; i++) {
                int index = i;
                // None is due while the others are still being set.
                long delay = timers * SPACING_NANOS / 10 + random.nextLong(timers * SPACING_NANOS);
                long due = System.nanoTime() + delay;
                scheduler.set(
                        () -> {
                            lateNanos[index] = System.nanoTime() - due;
                            fired.countDown();
                        },
                        delay);
            }
            Waits.await(fired);
        }
        return Quantiles.percentiles().index(percentile).compute(lateNanos) / 1e3;
    }
}
