package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;

/**
 * The median time, in microseconds, of an {@code invokeAll} on a pool that has had time to go idle.
 *
 * @param parts the computations in each call
 * @param partMicros the length of each
 * @param calls how many calls are timed
 */
record Scatter(int parts, int partMicros, int calls) implements Probe {
    private static final long PAUSE_NANOS = 200_000;

    @Override
    public double measure(Contender contender) throws InterruptedException, ExecutionException {
        int steps = Work.steps(partMicros);
        List<Callable<Long>> batch = Collections.nCopies(parts, () -> Work.scramble(1, steps));
        long expected = Work.scramble(1, steps);
        long[] nanos = new long[calls];
        ExecutorService pool = Pools.start(contender);
        try {
            for (int call = 0; call < calls; call++) {
                Waits.pause(PAUSE_NANOS);
                long start = System.nanoTime();
                List<Future<Long>> results = pool.invokeAll(batch);
                nanos[call] = System.nanoTime() - start;
                for (Future<Long> result : results) {
                    Waits.check(result.get() == expected, "wrong result");
                }
            }
        } finally {
            Pools.stop(pool);
        }
        return Quantiles.median().compute(nanos) / 1e3;
    }
}
