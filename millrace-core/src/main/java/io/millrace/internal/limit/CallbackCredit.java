package io.millrace.internal.limit;

/**
 * Lets callbacks pass the capacity of a group whose asynchronous calls feed its own queue, as in a crawl. Their threads are
 * the ones that complete those calls, so no room comes while they wait. Any thread may call it.
 *
 * <p>A thread's credit is renewed when it ends a call. So a producer that merely runs in a callback is still held back.
 */
public final class CallbackCredit {
    /** After a callback has waited so long for room, the group is taken to feed itself. */
    public static final long PATIENCE_NANOS = 1_000_000_000;

    static final int CREDIT = 1024;
    static final long MEMORY_NANOS = 10_000_000_000L;

    private final ThreadLocal<int[]> used = ThreadLocal.withInitial(() -> new int[1]);
    private volatile boolean wasNeeded;
    private volatile long neededAt;

    /** Whether the current thread's callback, which has waited so long for room, may pass. */
    public boolean letsPass(long waitedNanos, long now) {
        if (waitedNanos >= PATIENCE_NANOS) {
            used.remove();
        } else if (!wasNeeded || now - neededAt > MEMORY_NANOS || used.get()[0] >= CREDIT) {
            return false;
        }
        used.get()[0]++;
        neededAt = now;
        wasNeeded = true;
        return true;
    }

    /** Call on the thread that ends an asynchronous call. */
    public void callEnded() {
        if (wasNeeded) {
            used.remove();
        }
    }
}
