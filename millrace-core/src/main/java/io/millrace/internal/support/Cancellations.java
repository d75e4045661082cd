package io.millrace.internal.support;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Cancels futures on the pool's behalf, with a bounded stack. Cancelling a stage submits the {@code ...Async} stage
 * after it, which a stopped pool cancels in turn, and so on down a chain of any length. Past a small depth, the next
 * cancellation is therefore left to the outermost call on the same thread.
 */
public final class Cancellations {
    private static final int MAX_DEPTH = 16;
    private static final ThreadLocal<@Nullable Cancellations> IN_PROGRESS = new ThreadLocal<>();

    private final ArrayDeque<CompletableFuture<?>> deferred = new ArrayDeque<>(2);
    private int depth;

    private Cancellations() {}

    /** Returns whether the future is cancelled, or is about to be. */
    public static boolean cancel(CompletableFuture<?> future) {
        Cancellations outer = IN_PROGRESS.get();
        if (outer != null) {
            return outer.cancelNested(future);
        }
        Cancellations own = new Cancellations();
        IN_PROGRESS.set(own);
        try {
            boolean cancelled = future.cancel(false);
            while (!own.deferred.isEmpty()) {
                own.deferred.remove().cancel(false);
            }
            return cancelled;
        } finally {
            IN_PROGRESS.remove();
        }
    }

    private boolean cancelNested(CompletableFuture<?> future) {
        if (depth == MAX_DEPTH && !future.isDone()) {
            return deferred.add(future);
        }
        depth++;
        try {
            return future.cancel(false);
        } finally {
            depth--;
        }
    }
}
