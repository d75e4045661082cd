package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;

/**
 * A pool computes for a while, then gets many blocking calls at once. The figure is the median time, in milliseconds,
 * until all of them have returned.
 *
 * @param calls the blocking calls, of 8 ms each
 * @param computations the computations of 1 ms that each core does before them
 * @param repeats how often one pool goes through both
 */
record FanOut(int calls, int computations, int repeats) implements Probe {
    private static final long CALL_NANOS = 8_000_000;

    @Override
    public double measure(Contender contender) throws InterruptedException {
        int steps = Work.steps(1_000);
        List<Callable<Long>> computing = Collections.nCopies(Pools.CORES, () -> Work.scramble(1, steps));
        long[] nanos = new long[repeats];
        ExecutorService pool = Pools.start(contender);
        try {
            for (int repeat = 0; repeat < repeats; repeat++) {
                for (int i = 0; i < computations; i++) {
                    pool.invokeAll(computing);
                }
                long start = System.nanoTime();
                Waits.runAll(pool, calls, () -> Waits.pause(CALL_NANOS));
                nanos[repeat] = System.nanoTime() - start;
            }
        } finally {
            Pools.stop(pool);
        }
        return Quantiles.median().compute(nanos) / 1e6;
    }
}
