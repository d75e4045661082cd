package io.millrace.internal.worker;

import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.PoolFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * How long one worker has been in its task without waiting on its own pool, as the supervisor has seen. No thread can tell a
 * wait that will never end from a long one; these are the times after which the pool stops counting on the worker.
 */
public final class StallClock {
    private static final long PARKED_NANOS = 100_000_000;
    private static final long BLOCKED_NANOS = 1_000_000_000;
    private static final long GATED_NANOS = 5_000_000_000L;

    private final Worker worker;

    /** Identifies the task being timed: the worker's count of finished tasks when it began, or -1 for none. */
    private volatile long task = -1;

    private volatile long since;
    private volatile long stackReadAt;
    private volatile boolean inNativeCode;

    StallClock(Worker worker) {
        this.worker = worker;
    }

    /** For the supervisor. */
    public void tick(long now) {
        long current = worker.holdsTask() && !waitsOnOwnPool() ? worker.picker.finished() : -1;
        if (current != task) {
            since = now;
            task = current;
        }
    }

    private boolean waitsOnOwnPool() {
        PoolFuture<?> awaited = worker.waits.future();
        RoomWaiters.Waiter room = worker.waits.room();
        return (awaited != null && awaited.origin.context == worker.context)
                || (room != null && room.waitsIn(worker.context.runState));
    }

    /** Whether it has been in its task for {@link #PARKED_NANOS}, and is now waiting with no time limit. */
    public boolean isParkedForLong() {
        Thread thread = worker.thread;
        return hasLasted(PARKED_NANOS) && thread != null && thread.getState() == Thread.State.WAITING;
    }

    /** The latch at which it waits with no time limit, if it has been in its task for {@link #GATED_NANOS}. */
    public @Nullable Object latchAwaitedForLong() {
        Thread thread = worker.thread;
        Object blocker = thread != null && hasLasted(GATED_NANOS) && thread.getState() == Thread.State.WAITING
                ? LockSupport.getBlocker(thread)
                : null;
        return blocker != null && blocker.getClass().getEnclosingClass() == CountDownLatch.class ? blocker : null;
    }

    /** The cheap half of {@link #isBlockedForLong}. */
    public boolean hasLasted() {
        return hasLasted(BLOCKED_NANOS);
    }

    /** Whether it has been in its task for {@link #BLOCKED_NANOS}, and is now blocked in any way, as on a socket. */
    public boolean isBlockedForLong() {
        Thread thread = worker.thread;
        return hasLasted() && thread != null && (thread.getState() != Thread.State.RUNNABLE || isInNativeCode(thread));
    }

    private boolean hasLasted(long nanos) {
        return task == worker.picker.finished() && System.nanoTime() - since >= nanos;
    }

    private boolean isInNativeCode(Thread thread) {
        long now = System.nanoTime();
        if (stackReadAt == 0 || now - stackReadAt >= BLOCKED_NANOS) {
            StackTraceElement[] stack = thread.getStackTrace();
            inNativeCode = stack.length > 0 && stack[0].isNativeMethod();
            stackReadAt = now;
        }
        return inNativeCode;
    }
}
