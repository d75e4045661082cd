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
        return task instanceof Future ? new CancelledIfDropped(ticket) : ticket::run;
    }

    private record NeverDropped(Ticket ticket) implements Runnable, AsynchronousCompletionTask {
        @Override
        public void run() {
            ticket.run();
        }
    }

    private static final class CancelledIfDropped extends FutureTask<@Nullable Void> {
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
    }
}
