package io.millrace.bench.rows;

import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;

/** Probes of what a pool allocates, holds, and spends while idle. */
final class Footprint {
    private Footprint() {}

    /** Bytes allocated a task, on all threads, over {@code rounds} rounds after as many to warm up. */
    static double allocated(Workload workload, int tasksARound, int rounds) throws Exception {
        try (workload) {
            repeat(workload, rounds);
            ThreadMeter bytes = ThreadMeter.ofAllocatedBytes();
            repeat(workload, rounds);
            return (double) bytes.total() / rounds / tasksARound;
        }
    }

    /** Bytes of live heap a pending timer. */
    static double pendingTimer(Contender pool, int count) {
        Object[] timers = new Object[count];
        try (Scheduler scheduler = Scheduler.start(pool)) {
            Waits.await(scheduler.checkpoint());
            long before = liveHeap();
            TimerChurn pending = new TimerChurn(scheduler, timers, 0, TimerChurn.Order.RANDOM);
            try {
                return (double) (liveHeap() - before) / count;
            } finally {
                Reference.reachabilityFence(pending);
            }
        }
    }

    /** Kilobytes of live heap for a pool that has run a burst and still has its threads. */
    static double idleHeap(Contender contender, int count) throws InterruptedException {
        List<ExecutorService> pools = new ArrayList<>();
        try {
            // The first pays for loading classes.
            pools.add(used(contender));
            long before = liveHeap();
            for (int i = 0; i < count; i++) {
                pools.add(used(contender));
            }
            return (liveHeap() - before) / 1024.0 / count;
        } finally {
            pools.forEach(Pools::stop);
        }
    }

    /** Microseconds of CPU a second, on the threads of a pool that ran a burst a moment ago. */
    static double idleCpu(Contender contender, Duration window) throws InterruptedException {
        ThreadMeter withoutPool = ThreadMeter.ofCpuNanos();
        ExecutorService pool = used(contender);
        try {
            Waits.pause(window.toNanos() / 2);
            ThreadMeter cpu = ThreadMeter.ofCpuNanos();
            Waits.pause(window.toNanos());
            return cpu.totalOfThreadsNewSince(withoutPool) * 1e6 / window.toNanos();
        } finally {
            Pools.stop(pool);
        }
    }

    private static void repeat(Workload workload, int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            workload.round(0);
        }
    }

    private static ExecutorService used(Contender contender) throws InterruptedException {
        ExecutorService pool = Pools.start(contender);
        Burst burst = new Burst(1);
        burst.send(pool, 5_000);
        burst.tally.await();
        return pool;
    }

    static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
