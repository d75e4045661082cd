package io.millrace.spring;

import io.millrace.Submitter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Delayed;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The future of a job that sets a new timer for each of its runs. */
abstract class ChainedJob extends CompletableFuture<@Nullable Object> implements ScheduledFuture<@Nullable Object> {
    /** Whoever sets it then looks whether the job was cancelled; a canceller does the reverse. */
    private volatile @Nullable ScheduledFuture<?> timer;

    /** Throws if the pool refuses. The lock keeps a run from setting the next timer before this one is recorded. */
    final synchronized void setTimer(Submitter timers, Duration delay, Runnable whenDue) {
        // If the pool ends a timer before it has begun, no other is set, so the job ends too.
        CompletableFuture<@Nullable Object> begun = new CompletableFuture<>();
        var unused = begun.exceptionally(this::completeExceptionally);
        Runnable fire = () -> {
            begun.complete(null);
            whenDue.run();
        };
        timer = TaskContext.submitDecorated(() -> timers.asPartOf(begun).schedule(fire, delay));
        stopTimerIfCancelled();
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(false);
        stopTimerIfCancelled();
        return cancelled;
    }

    private void stopTimerIfCancelled() {
        ScheduledFuture<?> next = timer;
        if (isCancelled() && next != null) {
            next.cancel(false);
        }
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        ScheduledFuture<?> next = timer;
        return next == null ? 0 : next.getDelay(unit);
    }

    @Override
    public final int compareTo(Delayed other) {
        return equals(other) ? 0 : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
}
