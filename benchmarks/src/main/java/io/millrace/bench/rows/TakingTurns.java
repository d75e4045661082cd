package io.millrace.bench.rows;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;

/**
 * Twenty workloads, each limited to 16 calls at once, take turns to be busy.
 *
 * @param callsATurn the blocking calls, of 2 ms each, that one workload makes before it is the next one's turn
 */
record TakingTurns(int callsATurn) {
    private static final int WORKLOADS = 20;
    private static final int LIMIT = 16;
    private static final long CALL_NANOS = 2_000_000;

    /** Milliseconds for a turn of each, once all have had one. */
    double millis(Contender contender) {
        try (Bulkheads bulkheads = new Bulkheads(contender)) {
            List<Executor> workloads = declare(bulkheads);
            takeTurns(workloads);
            long start = System.nanoTime();
            takeTurns(workloads);
            return (System.nanoTime() - start) / 1e6;
        }
    }

    /** The most threads that were added to the JVM at once, helpers included. */
    double threads(Contender contender) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        threads.resetPeakThreadCount();
        int before = threads.getThreadCount();
        try (Bulkheads bulkheads = new Bulkheads(contender)) {
            takeTurns(declare(bulkheads));
            return threads.getPeakThreadCount() - before;
        }
    }

    private static List<Executor> declare(Bulkheads bulkheads) {
        return IntStream.range(0, WORKLOADS)
                .mapToObj(index -> bulkheads.add("workload-" + index, LIMIT))
                .toList();
    }

    private void takeTurns(List<Executor> workloads) {
        for (Executor workload : workloads) {
            Waits.runAll(workload, callsATurn, () -> Waits.pause(CALL_NANOS));
        }
    }
}
