package io.millrace;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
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
 * <p>Derived stages are {@code TaskFuture}s too. Only Millrace extends this class, and it may gain methods in any release.
 *
 * @param <T> the type of the result
 */
public abstract class TaskFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** For the pool's own futures; the pool treats no other subclass as its own. */
    protected TaskFuture() {}

    /** A stage that belongs to no pool. */
    private static final class Plain<T extends @Nullable Object> extends TaskFuture<T> {}

    @Override
    public <U> TaskFuture<U> newIncompleteFuture() {
        return new Plain<>();
    }

    /**
     * Gives an either-stage this type. {@code CompletableFuture} derives such a stage from the other source if only
     * that one is done, and it may be any kind of future.
     *
     * @param stage what {@code CompletableFuture} made
     * @param <U> the type of its result
     * @return the stage itself, or one of this future's that completes as it does
     */
    protected <U> TaskFuture<U> adopt(CompletableFuture<U> stage) {
        if (stage instanceof TaskFuture<U> own) {
            return own;
        }
        TaskFuture<U> copy = newIncompleteFuture();
        CompletableFuture<?> unused = stage.handle(
                (value, failure) -> failure == null ? copy.complete(value) : copy.completeExceptionally(failure));
        return copy;
    }

    @Override
    public <U> TaskFuture<U> thenApply(Function<? super T, ? extends U> fn) {
        return (TaskFuture<U>) super.<U>thenApply(fn);
    }

    @Override
    public TaskFuture<Void> thenAccept(Consumer<? super T> fn) {
        return (TaskFuture<Void>) super.thenAccept(fn);
    }

    @Override
    public TaskFuture<Void> thenRun(Runnable fn) {
        return (TaskFuture<Void>) super.thenRun(fn);
    }

    @Override
    public TaskFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> fn) {
        return (TaskFuture<T>) super.whenComplete(fn);
    }

    @Override
    public <U> TaskFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> fn) {
        return (TaskFuture<U>) super.<U>handle(fn);
    }

    @Override
    public TaskFuture<T> exceptionally(Function<Throwable, ? extends T> fn) {
        return (TaskFuture<T>) super.exceptionally(fn);
    }

    @Override
    public TaskFuture<T> copy() {
        return (TaskFuture<T>) super.copy();
    }

    @Override
    public <U> TaskFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn) {
        return thenApplyAsync(fn, defaultExecutor());
    }

    @Override
    public <U> TaskFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn, Executor executor) {
        return (TaskFuture<U>) super.<U>thenApplyAsync(fn, executor);
    }

    @Override
    public TaskFuture<Void> thenAcceptAsync(Consumer<? super T> fn) {
        return thenAcceptAsync(fn, defaultExecutor());
    }

    @Override
    public TaskFuture<Void> thenAcceptAsync(Consumer<? super T> fn, Executor executor) {
        return (TaskFuture<Void>) super.thenAcceptAsync(fn, executor);
    }

    @Override
    public TaskFuture<Void> thenRunAsync(Runnable fn) {
        return thenRunAsync(fn, defaultExecutor());
    }

    @Override
    public TaskFuture<Void> thenRunAsync(Runnable fn, Executor executor) {
        return (TaskFuture<Void>) super.thenRunAsync(fn, executor);
    }

    @Override
    public TaskFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> fn) {
        return whenCompleteAsync(fn, defaultExecutor());
    }

    @Override
    public TaskFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> fn, Executor executor) {
        return (TaskFuture<T>) super.whenCompleteAsync(fn, executor);
    }

    @Override
    public <U> TaskFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> fn) {
        return handleAsync(fn, defaultExecutor());
    }

    @Override
    public <U> TaskFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> fn, Executor executor) {
        return (TaskFuture<U>) super.<U>handleAsync(fn, executor);
    }

    @Override
    public TaskFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> fn) {
        return exceptionallyAsync(fn, defaultExecutor());
    }

    @Override
    public TaskFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> fn, Executor executor) {
        return (TaskFuture<T>) super.exceptionallyAsync(fn, executor);
    }

    @Override
    public <U, V> TaskFuture<V> thenCombine(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn) {
        return (TaskFuture<V>) super.<U, V>thenCombine(other, fn);
    }

    @Override
    public <U, V> TaskFuture<V> thenCombineAsync(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn) {
        return thenCombineAsync(other, fn, defaultExecutor());
    }

    @Override
    public <U, V> TaskFuture<V> thenCombineAsync(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn, Executor executor) {
        return (TaskFuture<V>) super.<U, V>thenCombineAsync(other, fn, executor);
    }

    @Override
    public <U> TaskFuture<Void> thenAcceptBoth(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn) {
        return (TaskFuture<Void>) super.thenAcceptBoth(other, fn);
    }

    @Override
    public <U> TaskFuture<Void> thenAcceptBothAsync(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn) {
        return thenAcceptBothAsync(other, fn, defaultExecutor());
    }

    @Override
    public <U> TaskFuture<Void> thenAcceptBothAsync(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn, Executor executor) {
        return (TaskFuture<Void>) super.thenAcceptBothAsync(other, fn, executor);
    }

    @Override
    public TaskFuture<Void> runAfterBoth(CompletionStage<?> other, Runnable fn) {
        return (TaskFuture<Void>) super.runAfterBoth(other, fn);
    }

    @Override
    public TaskFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable fn) {
        return runAfterBothAsync(other, fn, defaultExecutor());
    }

    @Override
    public TaskFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return (TaskFuture<Void>) super.runAfterBothAsync(other, fn, executor);
    }

    @Override
    public <U> TaskFuture<U> applyToEither(CompletionStage<? extends T> other, Function<? super T, U> fn) {
        return adopt(super.applyToEither(other, fn));
    }

    @Override
    public <U> TaskFuture<U> applyToEitherAsync(CompletionStage<? extends T> other, Function<? super T, U> fn) {
        return applyToEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public <U> TaskFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> fn, Executor executor) {
        return adopt(super.applyToEitherAsync(other, fn, executor));
    }

    @Override
    public TaskFuture<Void> acceptEither(CompletionStage<? extends T> other, Consumer<? super T> fn) {
        return adopt(super.acceptEither(other, fn));
    }

    @Override
    public TaskFuture<Void> acceptEitherAsync(CompletionStage<? extends T> other, Consumer<? super T> fn) {
        return acceptEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public TaskFuture<Void> acceptEitherAsync(
            CompletionStage<? extends T> other, Consumer<? super T> fn, Executor executor) {
        return adopt(super.acceptEitherAsync(other, fn, executor));
    }

    @Override
    public TaskFuture<Void> runAfterEither(CompletionStage<?> other, Runnable fn) {
        return adopt(super.runAfterEither(other, fn));
    }

    @Override
    public TaskFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable fn) {
        return runAfterEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public TaskFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return adopt(super.runAfterEitherAsync(other, fn, executor));
    }

    @Override
    public <U> TaskFuture<U> thenCompose(Function<? super T, ? extends CompletionStage<U>> fn) {
        return (TaskFuture<U>) super.thenCompose(fn);
    }

    @Override
    public <U> TaskFuture<U> thenComposeAsync(Function<? super T, ? extends CompletionStage<U>> fn) {
        return thenComposeAsync(fn, defaultExecutor());
    }

    @Override
    public <U> TaskFuture<U> thenComposeAsync(Function<? super T, ? extends CompletionStage<U>> fn, Executor executor) {
        return (TaskFuture<U>) super.thenComposeAsync(fn, executor);
    }

    @Override
    public TaskFuture<T> exceptionallyCompose(Function<Throwable, ? extends CompletionStage<T>> fn) {
        return (TaskFuture<T>) super.exceptionallyCompose(fn);
    }

    @Override
    public TaskFuture<T> exceptionallyComposeAsync(Function<Throwable, ? extends CompletionStage<T>> fn) {
        return exceptionallyComposeAsync(fn, defaultExecutor());
    }

    @Override
    public TaskFuture<T> exceptionallyComposeAsync(
            Function<Throwable, ? extends CompletionStage<T>> fn, Executor executor) {
        return (TaskFuture<T>) super.exceptionallyComposeAsync(fn, executor);
    }

    @Override
    public TaskFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        return (TaskFuture<T>) super.completeAsync(supplier, executor);
    }

    @Override
    public TaskFuture<T> completeAsync(Supplier<? extends T> supplier) {
        return completeAsync(supplier, defaultExecutor());
    }

    @Override
    public TaskFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return (TaskFuture<T>) super.orTimeout(timeout, unit);
    }

    @Override
    public TaskFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return (TaskFuture<T>) super.completeOnTimeout(value, timeout, unit);
    }
}
