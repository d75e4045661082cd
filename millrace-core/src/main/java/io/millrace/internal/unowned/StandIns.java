package io.millrace.internal.unowned;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** Makes each kind of {@link StandIn}. How a pool may drop an executed task depends on the task's type. */
final class StandIns {
    private StandIns() {}

    static Runnable executing(Runnable task, Ticket ticket) {
        if (task instanceof AsynchronousCompletionTask) {
            return new NeverDropped(ticket);
        }
        return task instanceof Future ? new CancelledIfDropped(ticket) : new Plain(ticket);
    }

    record Calling<T extends @Nullable Object>(Ticket ticket) implements Callable<T>, StandIn.Invoked {
        @Override
        @SuppressWarnings("NullAway") // Null stands in for the result only in a future that nobody reads.
        public T call() throws Exception {
            return ticket.call();
        }

        @Override
        public void admit(Future<?> future) {
            ticket.admit(future);
        }

        @Override
        public void requireOpen() {
            ticket.requireOpen();
        }
    }

    private record Plain(Ticket ticket) implements Runnable, StandIn {
        @Override
        public void run() {
            ticket.run();
        }

        @Override
        public void requireOpen() {
            ticket.requireOpen();
        }
    }

    private record NeverDropped(Ticket ticket) implements Runnable, AsynchronousCompletionTask, StandIn {
        @Override
        public void run() {
            ticket.run();
        }

        @Override
        public void requireOpen() {
            ticket.requireOpen();
        }
    }

    private static final class CancelledIfDropped extends FutureTask<@Nullable Void> implements StandIn {
        private final Ticket ticket;

        CancelledIfDropped(Ticket ticket) {
            super(() -> null);
            this.ticket = ticket;
        }

        @Override
        public void run() {
            try {
                ticket.run();
            } finally {
                set(null);
            }
        }

        @Override
        public boolean cancel(boolean interrupt) {
            // Through the ticket, which no longer has a task that was handed back and must stay uncancelled.
            if (ticket.task() instanceof Future<?> usersFuture) {
                usersFuture.cancel(interrupt);
            }
            ticket.release();
            return super.cancel(false);
        }

        @Override
        public void requireOpen() {
            ticket.requireOpen();
        }
    }
}
