package io.millrace.internal.unowned;

import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The pool's future, with its cancellation made known to the ticket. A callback on the pool's future would do that
 * too, but would count as reading a failure.
 *
 * <p>A ticket finishes, which may terminate its executor, a moment before the pool completes the future. This one is
 * done from that moment, so that no future is seen open after termination.
 */
class TicketFuture<T extends @Nullable Object> implements Future<T> {
    private final Ticket ticket;
    private final Future<T> future;

    TicketFuture(Ticket ticket, Future<T> future) {
        this.ticket = ticket;
        this.future = future;
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return ticket.cancel(future, interrupt);
    }

    @Override
    public boolean isCancelled() {
        return future.isCancelled();
    }

    @Override
    public boolean isDone() {
        return ticket.isFinished() || future.isDone();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        return future.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(timeout);
        return ticket.isFinished() ? future.get() : future.get(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public String toString() {
        return future.toString();
    }

    /** The same for a timer. */
    static final class Scheduled<T extends @Nullable Object> extends TicketFuture<T> implements ScheduledFuture<T> {
        private final ScheduledFuture<T> timer;

        Scheduled(Ticket ticket, ScheduledFuture<T> timer) {
            super(ticket, timer);
            this.timer = timer;
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return timer.getDelay(unit);
        }

        @Override
        public int compareTo(Delayed other) {
            return timer.compareTo(other instanceof Scheduled<?> that ? that.timer : other);
        }
    }
}
