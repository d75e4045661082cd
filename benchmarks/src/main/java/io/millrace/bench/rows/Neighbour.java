package io.millrace.bench.rows;

import com.google.common.math.Quantiles;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;

/**
 * The 99th percentile wait, in microseconds, of a quiet workload's tasks while another has a backlog of slow calls.
 *
 * @param tasks how many quiet tasks are timed, a millisecond apart
 */
record Neighbour(int tasks) implements Probe {
    private static final int FLOOD_LIMIT = 100;
    private static final long CALL_NANOS = 20_000_000;
    private static final long GAP_NANOS = 1_000_000;

    @Override
    public double measure(Contender contender) {
        long[] waits = new long[tasks];
        try (Bulkheads bulkheads = new Bulkheads(contender)) {
            Executor flooded = bulkheads.add("flooded", FLOOD_LIMIT);
            Executor quiet = bulkheads.add("quiet", Pools.CORES);
            Waits.runAll(quiet, Pools.CORES, () -> {});
            // Twice what can run while the quiet tasks are timed.
            for (long call = 0; call < 2 * FLOOD_LIMIT * (1 + tasks * GAP_NANOS / CALL_NANOS); call++) {
                flooded.execute(() -> Waits.pause(CALL_NANOS));
            }
            CountDownLatch done = new CountDownLatch(tasks);
            for (int i = 0; i < tasks; i++) {
                int index = i;
                Waits.pause(GAP_NANOS);
                long sent = System.nanoTime();
                quiet.execute(() -> {
                    waits[index] = System.nanoTime() - sent;
                    done.countDown();
                });
            }
            Waits.await(done);
        }
        return Quantiles.percentiles().index(99).compute(waits) / 1e3;
    }
}
