package io.millrace.internal.evidence;

import org.jspecify.annotations.Nullable;

/** What a busy worker is doing, as far as that shows without its stack. */
public enum Activity {
    COMPUTING,
    /** It is in a system call, sleeps, or has declared that it blocks. */
    IO_OR_SLEEP,
    /** It waits for a monitor or one of the JDK's locks. */
    AT_LOCK,
    /** It waits for a future. */
    AT_FUTURE,
    /** It waits for a pool's future, or for room in a pool's queue. */
    AT_POOL,
    /** It waits for a semaphore, a latch, a condition or a queue. */
    AT_SIGNAL;

    /** Whether the worker is blocked. This is the one meaning of that word, in stats and in findings. */
    public boolean isBlocked() {
        return this != COMPUTING;
    }

    /**
     * Classifies a thread that is not runnable.
     *
     * @param blocker the name of the class that it parks on or whose monitor it wants, if that is known
     */
    public static Activity of(Thread.State state, @Nullable String blocker) {
        if (state == Thread.State.BLOCKED) {
            return AT_LOCK;
        }
        if (blocker == null) {
            return state == Thread.State.WAITING ? AT_SIGNAL : IO_OR_SLEEP;
        }
        if (blocker.startsWith("java.util.concurrent.locks.Reentrant")
                || blocker.startsWith("java.util.concurrent.locks.StampedLock")) {
            return AT_LOCK;
        }
        if (blocker.startsWith("java.util.concurrent.CompletableFuture")
                || blocker.startsWith("java.util.concurrent.FutureTask")) {
            return AT_FUTURE;
        }
        return blocker.startsWith(ThreadSnapshot.INTERNAL) ? AT_POOL : AT_SIGNAL;
    }
}
