package io.millrace.internal.queue;

import java.util.concurrent.locks.LockSupport;

/** Short waits for another thread that is in the middle of a step. */
public final class Spin {
    /** With one CPU the other thread cannot move while this one spins. */
    public static final boolean USEFUL = Runtime.getRuntime().availableProcessors() > 1;

    private static final int SPINS = 64;
    private static final int YIELDS = 4;
    private static final int MAX_SLEEP_SHIFT = 6;

    private Spin() {}

    /** Spins for a time, not a count: the cost of one spin hint varies a hundredfold between processors. */
    public static void pause(long nanos) {
        if (USEFUL) {
            long start = System.nanoTime();
            // The count bounds the loop where the clock stands still, as under a model checker.
            for (long left = nanos / 8; left > 0 && System.nanoTime() - start < nanos; left--) {
                Thread.onSpinWait();
            }
        }
    }

    /** One round of a wait that usually ends in nanoseconds, but lasts if the other thread has lost its CPU. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void await(int round) {
        if (round < SPINS && USEFUL) {
            Thread.onSpinWait();
        } else if (round < SPINS + YIELDS) {
            Thread.yield();
        } else {
            LockSupport.parkNanos(16_000L << Math.min(round - SPINS - YIELDS, MAX_SLEEP_SHIFT));
        }
    }
}
