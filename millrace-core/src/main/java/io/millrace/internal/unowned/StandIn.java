package io.millrace.internal.unowned;

import java.util.concurrent.CompletableFuture.AsynchronousCompletionTask;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/** What the pool is given in place of an executed task. How a pool may drop a task depends on the task's type. */
final class StandIn {
    private StandIn() {}

    static Runnable of(Runnable task, Ticket ticket) {
        if (task instanceof AsynchronousCompletionTask) {
            return new NeverDropped(ticket);
        }
        return task instanceof Future<?> future ? new CancelledIfDropped(ticket, future) : ticket::run;
    }

    private record NeverDropped(Ticket ticket) implements Runnable, AsynchronousCompletionTask {
        @Override
        public void run() {
            ticket.run();
        }
    }

    private static final class CancelledIfDropped extends FutureTask<@Nullable Void> {
        private final Ticket ticket;
        private final Future<?> usersFuture;

        CancelledIfDropped(Ticket ticket, Future<?> usersFuture) {
            super(() -> null);
            this.ticket = ticket;
            this.usersFuture = usersFuture;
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
            // A withdrawn task has been handed back uncancelled, and is no longer the pool's to cancel.
            if (!ticket.isWithdrawn()) {
                usersFuture.cancel(interrupt);
            }
            ticket.release();
            return super.cancel(false);
        }
    }
}
