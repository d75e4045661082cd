package io.millrace.internal.support;

import java.util.concurrent.locks.LockSupport;

/**
 * What the pool's own threads do when the heap is full: they wait, and try again. The catch block must not allocate,
 * and even the first use of a string literal does.
 */
public final class HeapRetry {
    private static final long RETRY_NANOS = 20_000_000;

    private HeapRetry() {}

    /** Repeats the body until it ends in some other way than by running out of memory. */
    public static void retryOnOutOfMemory(Runnable body) {
        while (true) {
            try {
                body.run();
                return;
            } catch (OutOfMemoryError exhausted) {
                pause();
            }
        }
    }

    /** For a thread that is about to be started: loads now what it will need if it finds the heap full. */
    static void prepare() {
        LockSupport.parkNanos(0);
    }

    public static void pause() {
        LockSupport.parkNanos(RETRY_NANOS);
    }
}
