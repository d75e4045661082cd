package io.millrace.bench.rows;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Microseconds of CPU a task on the pool's own threads, while empty tasks arrive at a steady rate.
 *
 * @param tasksASecond the rate
 * @param burst how many arrive together
 * @param window how long it is measured
 */
record PacedLoad(int tasksASecond, int burst, Duration window) implements Probe {
    /** In bursts a second: fast enough to get parking and waking compiled soon, and slow enough that every pool parks. */
    private static final int WARM_UP_RATE = 20_000;

    private static final Duration LONGEST_WARM_UP = Duration.ofMillis(500);

    @Override
    public double measure(Contender contender) throws InterruptedException {
        ThreadMeter withoutPool = ThreadMeter.ofCpuNanos();
        ExecutorService pool = Pools.start(contender);
        try {
            Burst tasks = new Burst(0);
            Duration warmUp = Collections.min(List.of(window, LONGEST_WARM_UP));
            new PacedLoad(WARM_UP_RATE * burst, burst, warmUp).send(pool, tasks);
            new PacedLoad(tasksASecond, burst, warmUp.dividedBy(2)).send(pool, tasks);
            ThreadMeter cpu = ThreadMeter.ofCpuNanos();
            long sent = send(pool, tasks);
            return cpu.totalOfThreadsNewSince(withoutPool) / 1e3 / sent;
        } finally {
            Pools.stop(pool);
        }
    }

    private long send(Executor pool, Burst tasks) throws InterruptedException {
        long gap = TimeUnit.SECONDS.toNanos(burst) / tasksASecond;
        long bursts = Math.max(1, window.toNanos() / gap);
        tasks.tally.expect(bursts * burst, 0);
        long due = System.nanoTime();
        for (long sent = 0; sent < bursts; sent++) {
            for (int i = 0; i < burst; i++) {
                pool.execute(tasks.task);
            }
            // A sender that fell behind does not catch up in a flood, which any pool serves cheaply.
            due = Math.max(due + gap, System.nanoTime() - gap);
            Waits.preciselyUntil(due);
        }
        tasks.tally.await();
        return bursts * burst;
    }
}
