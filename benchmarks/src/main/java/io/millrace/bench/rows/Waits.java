package io.millrace.bench.rows;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Waits that fail rather than hang, and the check that workloads make of their results. */
final class Waits {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final long SPIN_NANOS = 150_000;

    interface Interruptible {
        void run() throws InterruptedException;
    }

    private Waits() {}

    static void check(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException(problem);
        }
    }

    static void await(CountDownLatch latch) {
        uninterrupted(() -> check(latch.await(PATIENCE.toSeconds(), TimeUnit.SECONDS), "tasks did not run"));
    }

    static void uninterrupted(Interruptible wait) {
        try {
            wait.run();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted", e);
        }
    }

    static void until(long nanoTime) {
        for (long left = nanoTime - System.nanoTime(); left > 0; left = nanoTime - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    /** A sleep overshoots by tens of microseconds, so this spins through the end of the wait. */
    static void preciselyUntil(long nanoTime) {
        until(nanoTime - SPIN_NANOS);
        while (nanoTime - System.nanoTime() > 0) {
            Thread.onSpinWait();
        }
    }

    /** Executes a task many times, and waits until every run has returned. */
    static void runAll(Executor pool, int times, Runnable task) {
        CountDownLatch done = new CountDownLatch(times);
        Runnable counted = () -> {
            task.run();
            done.countDown();
        };
        for (int i = 0; i < times; i++) {
            pool.execute(counted);
        }
        await(done);
    }

    static void pause(long nanos) {
        until(System.nanoTime() + nanos);
    }
}
