package io.millrace.bench.rows;

import io.millrace.TaskPool;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;

/**
 * Many tasks on virtual threads, of which few may run at once. Millrace has a group with that limit. On the JDK's
 * executor each task gets its thread at once, and takes a semaphore.
 *
 * @param tasks how many are submitted at once
 */
record VirtualLimit(int tasks) {
    private static final int LIMIT = 200;
    private static final long CALL_NANOS = 1_000_000;

    /** Milliseconds for calls that block for 1 ms. */
    double millis(Contender contender) {
        ExecutorService pool = Pools.start(contender);
        try {
            Executor limited = limit(pool, new Semaphore(LIMIT));
            long start = System.nanoTime();
            Waits.runAll(limited, tasks, () -> Waits.pause(CALL_NANOS));
            return (System.nanoTime() - start) / 1e6;
        } finally {
            Pools.stop(pool);
        }
    }

    /** Bytes of live heap for each task that waits for the limit, the task's own object included. */
    double bytesWaiting(Contender contender) {
        ExecutorService pool = Pools.start(contender);
        CountDownLatch release = new CountDownLatch(1);
        try {
            Semaphore permits = new Semaphore(LIMIT);
            Executor limited = limit(pool, permits);
            CountDownLatch done = new CountDownLatch(LIMIT + tasks);
            long before = Footprint.liveHeap();
            for (int i = 0; i < LIMIT + tasks; i++) {
                limited.execute(() -> {
                    Waits.await(release);
                    done.countDown();
                });
            }
            long deadline = System.nanoTime() + Waits.PATIENCE.toNanos();
            while (!contender.isMillrace() && permits.getQueueLength() < tasks) {
                Waits.check(System.nanoTime() - deadline < 0, "the threads did not park");
                Waits.pause(10 * CALL_NANOS);
            }
            double bytes = (double) (Footprint.liveHeap() - before) / tasks;
            release.countDown();
            Waits.await(done);
            return bytes;
        } finally {
            release.countDown();
            Pools.stop(pool);
        }
    }

    private Executor limit(ExecutorService pool, Semaphore permits) {
        if (pool instanceof TaskPool millrace) {
            return millrace.group(
                    "limited", group -> group.virtualThreads().limit(LIMIT).queueCapacity(tasks));
        }
        return task -> pool.execute(() -> {
            permits.acquireUninterruptibly();
            try {
                task.run();
            } finally {
                permits.release();
            }
        });
    }
}
