package io.millrace;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The result of a pool's task. It is a {@link CompletableFuture}, with these differences:
 *
 * <ul>
 *   <li>The pool never leaves it open. It is cancelled if its task is dropped or stopped, and fails with
 *       {@link java.util.concurrent.TimeoutException} if its task expires.
 *   <li>{@code cancel(true)} interrupts the task or the {@code ...Async} stage if it is running, and never another.
 *       It does so too, and returns false, after {@code orTimeout} has failed the future. Cancelling or completing it
 *       before the task starts gives the task's place in the queue back.
 *   <li>{@code get} and {@code join} run no callbacks. The cause they throw is the very object that the task threw.
 *       Unlike {@code supplyAsync} and {@code completeAsync}, {@code submit} does not wrap a failure in a
 *       {@link java.util.concurrent.CompletionException}, so the first stage sees that object too.
 *   <li>A stage's function runs in the {@linkplain ContextPropagator context} of the thread that added it.
 *   <li>{@code ...Async} stages without an executor run on the same pool, with the task's priority and name. They are
 *       {@linkplain Submitter#asContinuation() continuations}.
 *   <li>A failure that nobody reads goes to {@link PoolBuilder#onFailure} when the future is collected, the pool
 *       terminates or the JVM exits. Adding a stage passes that duty to the stage. A failure that is read through one
 *       stage, if only by a {@code whenComplete} action, counts as read for all that carry it.
 *   <li>A worker that waits for it is replaced at once. If no thread is left and every worker waits without a time
 *       limit, a waiter runs the task that it waits for.
 * </ul>
 *
 * <p>Derived stages are {@code TaskFuture}s too.
 *
 * @param <T> the type of the result
 */
public abstract class TaskFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** For the pool's own futures; the pool treats no other subclass as its own. */
    protected TaskFuture() {}
}
