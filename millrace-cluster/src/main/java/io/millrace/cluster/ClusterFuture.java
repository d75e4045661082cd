package io.millrace.cluster;

import io.millrace.TaskRejectedException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The result of a task that may run on another machine. It fails with:
 *
 * <ul>
 *   <li>{@link TaskFailedException} if the task failed for good;
 *   <li>{@link TimeoutException} if it passed its queue or run timeout;
 *   <li>{@link TaskRejectedException} if it was not stored, and so will not run;
 *   <li>{@link DuplicateTaskException} if its id had been sent before;
 *   <li>{@link ClusterException} if this node cannot learn how it ends, as when the node is closed first.
 * </ul>
 *
 * <p>Callbacks run on the node's own threads, and may block.
 *
 * @param <R> the type of the result
 */
public final class ClusterFuture<R extends @Nullable Object> extends CompletableFuture<R> {
    private final String id;
    private final CompletableFuture<@Nullable Void> stored;
    private final Consumer<Boolean> withdraw;

    ClusterFuture(String id, CompletableFuture<@Nullable Void> stored, Consumer<Boolean> withdraw) {
        this.id = id;
        this.stored = stored;
        this.withdraw = withdraw;
    }

    /** {@return the task's id, as its handler and the dead letters see it} */
    public String id() {
        return id;
    }

    /**
     * Tells when the task is on the broker's disk. From then on it runs at least once, or ends visibly, whatever dies.
     *
     * @return a future that fails with {@link TaskRejectedException} if the task was not stored, and with
     *     {@link ClusterException} if it is not known whether it was. It is cancelled if the task is
     *     cancelled before it has left this node.
     */
    public CompletableFuture<@Nullable Void> stored() {
        return stored;
    }

    /**
     * Cancels this future now, and withdraws its task as soon as the broker can be told. A task that starts in between
     * still runs. Completing this future in another way, as {@code orTimeout} does, leaves the task alone.
     *
     * @param mayInterruptIfRunning whether a handler that is running the task is interrupted
     * @return whether this future is now cancelled
     */
    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (completeExceptionally(new CancellationException())) {
            withdraw.accept(mayInterruptIfRunning);
        }
        return isCancelled();
    }
}
