package io.millrace.bench.rows;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;

/** Microseconds of CPU a task, on all threads, at one empty task a millisecond. The sender's sleeps are left out. */
record Trickle(int tasks) implements Probe {
    private static final long GAP_NANOS = 1_000_000;

    @Override
    public double measure(Contender contender) throws InterruptedException {
        ExecutorService pool = Pools.start(contender);
        try {
            Burst burst = new Burst(0);
            // At the real pace it would take many seconds to get parking and waking compiled. Any faster, and a pool
            // that spins would not park at all.
            drip(pool, burst, 20 * tasks, 50_000);
            drip(pool, burst, tasks / 8 + 1, GAP_NANOS);
            ThreadMeter cpu = ThreadMeter.ofCpuNanos();
            long asleep = drip(pool, burst, tasks, GAP_NANOS);
            return (cpu.total() - asleep) / 1e3 / tasks;
        } finally {
            Pools.stop(pool);
        }
    }

    /** Gives the CPU time that the sender spent on sleeping, which is no cost of the pool. */
    private static long drip(Executor pool, Burst burst, int count, long gapNanos) throws InterruptedException {
        burst.tally.expect(count, 0);
        long asleep = 0;
        for (int i = 0; i < count; i++) {
            pool.execute(burst.task);
            long before = ThreadMeter.ownCpuNanos();
            Waits.pause(gapNanos);
            asleep += ThreadMeter.ownCpuNanos() - before;
        }
        burst.tally.await();
        return asleep;
    }
}
