package io.millrace.internal.worker;

import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import org.jspecify.annotations.Nullable;

/** What one worker is waiting for, as far as a pool knows. The worker writes it, and deadlock detection reads it. */
public final class WorkerWaits {
    private volatile RoomWaiters.@Nullable Waiter room;
    private volatile @Nullable PoolFuture<?> future;
    private volatile @Nullable Job<?> rescue;
    private volatile boolean onPool;
    private volatile @Nullable Object permit;

    /** Its wait for room, in any pool. */
    public RoomWaiters.@Nullable Waiter room() {
        return room;
    }

    public void setRoom(RoomWaiters.@Nullable Waiter wait) {
        room = wait;
    }

    /** The future, of any pool, that it waits for without a time limit. */
    public @Nullable PoolFuture<?> future() {
        return future;
    }

    public void beginWaitFor(PoolFuture<?> awaited) {
        future = awaited;
    }

    /** After this the worker is given no task to break a deadlock. */
    public void endWaitForFuture() {
        if (future != null || rescue != null) {
            synchronized (this) {
                future = null;
                rescue = null;
            }
        }
    }

    /** The task that it has been told to run, to break a deadlock. */
    public @Nullable Job<?> rescue() {
        return rescue;
    }

    /** Tells it to run a task, unless it no longer waits for that future. It then no longer counts as waiting. */
    public synchronized boolean assignRescue(@Nullable PoolFuture<?> awaited, Job<?> job) {
        if (awaited == null || future != awaited) {
            return false;
        }
        rescue = job; // In this order, so that endWaitForFuture sees one of the two.
        future = null;
        return true;
    }

    /** Whether it waits for the pool's own progress, which more threads would not speed up. */
    public boolean isOnPool() {
        return onPool;
    }

    public void setOnPool(boolean waits) {
        onPool = waits;
    }

    /** The permit of the innermost group task that it is running, which it can lend to a task that it waits for. */
    public @Nullable Object permit() {
        return permit;
    }

    public void setPermit(@Nullable Object held) {
        permit = held;
    }
}
