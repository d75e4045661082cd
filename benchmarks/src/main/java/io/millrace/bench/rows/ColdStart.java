package io.millrace.bench.rows;

import io.millrace.TaskPool;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;

/** Probes that give a new pool all of its work at once, and see how it sizes itself. */
final class ColdStart {
    static final Duration BLOCK = Duration.ofMillis(5);
    static final int MICROS_BEFORE_BLOCKING = 50;

    private ColdStart() {}

    static void sleep() {
        Waits.uninterrupted(() -> Thread.sleep(BLOCK.toMillis()));
    }

    /** Milliseconds for tasks that compute briefly and then sleep. */
    static double sleepy(Contender pool, int tasks) {
        return millisToFinish(pool, tasks, ColdStart::sleep);
    }

    /** Milliseconds for tasks that compute briefly and then block in a socket read. */
    static double sockets(Contender pool, int tasks) throws IOException {
        try (SlowEcho echo = new SlowEcho(Math.min(tasks, 512), BLOCK)) {
            return millisToFinish(pool, tasks, echo::call);
        }
    }

    /** Milliseconds for calls that only block, for 100 ms each. */
    static double crowd(Contender contender, int calls) {
        long start = System.nanoTime();
        ExecutorService pool = Pools.start(contender);
        try {
            Waits.runAll(pool, calls, () -> Waits.pause(100_000_000));
            return (System.nanoTime() - start) / 1e6;
        } finally {
            Pools.stop(pool);
        }
    }

    /** Milliseconds for requests that each submit five calls of 10 ms to their own pool, and wait for them. */
    static double nested(Contender contender, int requests) {
        long start = System.nanoTime();
        ExecutorService pool = Pools.start(contender);
        Callable<Integer> call = () -> {
            Waits.pause(10_000_000);
            return 1;
        };
        try {
            int calls = Futures.sum(requests, request -> pool.submit(() -> Futures.sum(5, part -> pool.submit(call))));
            Waits.check(calls == 5 * requests, "wrong results");
            return (System.nanoTime() - start) / 1e6;
        } catch (InterruptedException | ExecutionException failure) {
            throw new IllegalStateException(failure);
        } finally {
            Pools.stop(pool);
        }
    }

    /** The threads used for computations of 2 ms. */
    static double threadsToCompute(Contender contender, int tasks) throws InterruptedException {
        ExecutorService pool = Pools.start(contender);
        try {
            Burst burst = new Burst(2_000);
            burst.send(pool, tasks);
            burst.tally.await();
            int peak = pool instanceof TaskPool millrace ? millrace.stats().peakThreads() : 0;
            return Math.max(peak, burst.tally.threads());
        } finally {
            Pools.stop(pool);
        }
    }

    private static double millisToFinish(Contender contender, int tasks, Runnable block) {
        int steps = Work.steps(MICROS_BEFORE_BLOCKING);
        long start = System.nanoTime();
        ExecutorService pool = Pools.start(contender);
        try {
            Waits.runAll(pool, tasks, () -> {
                Work.compute(steps);
                block.run();
            });
            return (System.nanoTime() - start) / 1e6;
        } finally {
            Pools.stop(pool);
        }
    }
}
