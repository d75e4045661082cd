package io.millrace.bench.rows;

import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.LongAdder;

/**
 * Requests of 1 ms arrive at twice the rate that the cores can serve, whatever the pool does. The figure is those
 * finished within 100 ms of when they were due to arrive, as a percentage of what the cores could do in the window.
 *
 * @param window how long completions are counted; the load starts a third of that earlier
 */
record Overload(Duration window) implements Probe {
    private static final long TASK_NANOS = 1_000_000;
    private static final Duration DEADLINE = Duration.ofMillis(100);

    @Override
    public double measure(Contender contender) {
        int steps = Work.steps(TASK_NANOS / 1e3);
        long gap = TASK_NANOS / (2L * Pools.CORES);
        LongAdder onTime = new LongAdder();
        ExecutorService pool = start(contender);
        try {
            long start = System.nanoTime();
            long from = window.toNanos() / 3;
            long to = from + window.toNanos();
            for (long arrival = 0; arrival < to; arrival += gap) {
                Waits.until(start + arrival);
                long deadline = arrival + DEADLINE.toNanos();
                pool.submit(() -> {
                    Work.compute(steps);
                    long finished = System.nanoTime() - start;
                    if (finished <= deadline && finished >= from && finished < to) {
                        onTime.increment();
                    }
                });
            }
        } finally {
            Pools.stop(pool);
        }
        return 100.0 * onTime.sum() * TASK_NANOS / Pools.CORES / window.toNanos();
    }

    private static ExecutorService start(Contender contender) {
        if (contender.isMillrace()) {
            return Pools.millrace(contender)
                    .shedding(DEADLINE.dividedBy(5), DEADLINE.dividedBy(2))
                    .onFailure(shed -> {})
                    .build();
        }
        if (contender == Contender.TPE_BOUNDED) {
            // Sized with knowledge that shedding does without: how long a task takes.
            int halfTheDeadline = (int) (Pools.CORES * DEADLINE.toNanos() / 2 / TASK_NANOS);
            ThreadPoolExecutor pool = Pools.fixed(new ArrayBlockingQueue<>(halfTheDeadline));
            pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
            return pool;
        }
        return Pools.start(contender);
    }
}
