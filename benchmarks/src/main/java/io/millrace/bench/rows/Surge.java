package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;

/**
 * Calls arrive at a steady rate, and their downstream suddenly slows. The figure is the 99th percentile, in
 * milliseconds from when it was due, of the response to the calls of the slow phase.
 *
 * @param callsAPhase the calls before it slows, and again after
 */
record Surge(int callsAPhase) implements Probe {
    private static final long GAP_NANOS = 400_000;
    private static final long FAST_NANOS = 2_000_000;
    private static final long SLOW_NANOS = 60_000_000;

    @Override
    public double measure(Contender contender) {
        long[] responses = new long[2 * callsAPhase];
        CountDownLatch done = new CountDownLatch(responses.length);
        ExecutorService pool = Pools.start(contender);
        try {
            long start = System.nanoTime();
            for (int i = 0; i < responses.length; i++) {
                int call = i;
                long due = start + call * GAP_NANOS;
                Waits.until(due);
                pool.execute(() -> {
                    Waits.pause(call < callsAPhase ? FAST_NANOS : SLOW_NANOS);
                    responses[call] = System.nanoTime() - due;
                    done.countDown();
                });
            }
            Waits.await(done);
        } finally {
            Pools.stop(pool);
        }
        long[] slow = Arrays.copyOfRange(responses, callsAPhase, responses.length);
        return Quantiles.percentiles().index(99).compute(slow) / 1e6;
    }
}
