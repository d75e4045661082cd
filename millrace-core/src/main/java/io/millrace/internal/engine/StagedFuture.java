package io.millrace.internal.engine;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ties each derived stage to what will complete it, which CompletableFuture keeps to itself. The pool needs that to
 * cancel a stage whose task it stops, and to find the task that a waiter on the stage is waiting for.
 */
abstract class StagedFuture<T extends @Nullable Object> extends PoolFuture<T> {
    StagedFuture(View view) {
        super(view);
    }

    private <R> CompletableFuture<R> async(Executor executor, Function<Executor, CompletableFuture<R>> attach) {
        View target = View.of(executor);
        if (target == null) {
            return Stage.attached(attach.apply(executor));
        }
        // Handed back, the work is attached again to a source that is by then complete, and so runs at once.
        AsyncStage task = new AsyncStage(
                target.engine == view.engine ? target.asContinuation() : target,
                () -> attach.apply(Runnable::run).getNow(null));
        return task.completes(Stage.attached(attach.apply(task)));
    }

    @Override
    public final CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        Objects.requireNonNull(supplier);
        View target = View.of(executor);
        Supply<T> supply = new Supply<>(this, supplier);
        if (target == null) {
            executor.execute(new Supply.Hidden(supply));
        } else {
            target.asPartOf(this).execute(supply);
        }
        return this;
    }

    @Override
    public final <U> CompletableFuture<U> thenApply(Function<? super T, ? extends U> fn) {
        return Stage.attached(super.thenApply(fn));
    }

    @Override
    public final CompletableFuture<Void> thenAccept(Consumer<? super T> fn) {
        return Stage.attached(super.thenAccept(fn));
    }

    @Override
    public final CompletableFuture<Void> thenRun(Runnable fn) {
        return Stage.attached(super.thenRun(fn));
    }

    @Override
    public final CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> fn) {
        return Stage.attached(super.whenComplete(fn));
    }

    @Override
    public final <U> CompletableFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> fn) {
        return Stage.attached(super.handle(fn));
    }

    @Override
    public final CompletableFuture<T> exceptionally(Function<Throwable, ? extends T> fn) {
        return Stage.attached(super.exceptionally(fn));
    }

    @Override
    public final CompletableFuture<T> copy() {
        return Stage.attached(super.copy());
    }

    @Override
    public final <U> CompletableFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn) {
        return thenApplyAsync(fn, defaultExecutor());
    }

    @Override
    public final <U> CompletableFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn, Executor executor) {
        return async(executor, via -> super.thenApplyAsync(fn, via));
    }

    @Override
    public final CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> fn) {
        return thenAcceptAsync(fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> fn, Executor executor) {
        return async(executor, via -> super.thenAcceptAsync(fn, via));
    }

    @Override
    public final CompletableFuture<Void> thenRunAsync(Runnable fn) {
        return thenRunAsync(fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<Void> thenRunAsync(Runnable fn, Executor executor) {
        return async(executor, via -> super.thenRunAsync(fn, via));
    }

    @Override
    public final CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> fn) {
        return whenCompleteAsync(fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<T> whenCompleteAsync(
            BiConsumer<? super T, ? super Throwable> fn, Executor executor) {
        return async(executor, via -> super.whenCompleteAsync(fn, via));
    }

    @Override
    public final <U> CompletableFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> fn) {
        return handleAsync(fn, defaultExecutor());
    }

    @Override
    public final <U> CompletableFuture<U> handleAsync(
            BiFunction<? super T, Throwable, ? extends U> fn, Executor executor) {
        return async(executor, via -> super.handleAsync(fn, via));
    }

    @Override
    public final CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> fn) {
        return exceptionallyAsync(fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> fn, Executor executor) {
        return async(executor, via -> super.exceptionallyAsync(fn, via));
    }

    @Override
    public final <U, V> CompletableFuture<V> thenCombine(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn) {
        return Stage.needsAlso(other, Stage.attached(super.thenCombine(other, fn)));
    }

    @Override
    public final <U, V> CompletableFuture<V> thenCombineAsync(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn) {
        return thenCombineAsync(other, fn, defaultExecutor());
    }

    @Override
    public final <U, V> CompletableFuture<V> thenCombineAsync(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn, Executor executor) {
        return Stage.needsAlso(other, async(executor, via -> super.thenCombineAsync(other, fn, via)));
    }

    @Override
    public final <U> CompletableFuture<Void> thenAcceptBoth(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn) {
        return Stage.needsAlso(other, Stage.attached(super.thenAcceptBoth(other, fn)));
    }

    @Override
    public final <U> CompletableFuture<Void> thenAcceptBothAsync(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn) {
        return thenAcceptBothAsync(other, fn, defaultExecutor());
    }

    @Override
    public final <U> CompletableFuture<Void> thenAcceptBothAsync(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn, Executor executor) {
        return Stage.needsAlso(other, async(executor, via -> super.thenAcceptBothAsync(other, fn, via)));
    }

    @Override
    public final CompletableFuture<Void> runAfterBoth(CompletionStage<?> other, Runnable fn) {
        return Stage.needsAlso(other, Stage.attached(super.runAfterBoth(other, fn)));
    }

    @Override
    public final CompletableFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable fn) {
        return runAfterBothAsync(other, fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return Stage.needsAlso(other, async(executor, via -> super.runAfterBothAsync(other, fn, via)));
    }

    @Override
    public final <U> CompletableFuture<U> applyToEither(CompletionStage<? extends T> other, Function<? super T, U> fn) {
        return Stage.racesWith(other, Stage.attached(super.applyToEither(other, fn)));
    }

    @Override
    public final <U> CompletableFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> fn) {
        return applyToEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public final <U> CompletableFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> fn, Executor executor) {
        return Stage.racesWith(other, async(executor, via -> super.applyToEitherAsync(other, fn, via)));
    }

    @Override
    public final CompletableFuture<Void> acceptEither(CompletionStage<? extends T> other, Consumer<? super T> fn) {
        return Stage.racesWith(other, Stage.attached(super.acceptEither(other, fn)));
    }

    @Override
    public final CompletableFuture<Void> acceptEitherAsync(CompletionStage<? extends T> other, Consumer<? super T> fn) {
        return acceptEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<Void> acceptEitherAsync(
            CompletionStage<? extends T> other, Consumer<? super T> fn, Executor executor) {
        return Stage.racesWith(other, async(executor, via -> super.acceptEitherAsync(other, fn, via)));
    }

    @Override
    public final CompletableFuture<Void> runAfterEither(CompletionStage<?> other, Runnable fn) {
        return Stage.racesWith(other, Stage.attached(super.runAfterEither(other, fn)));
    }

    @Override
    public final CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable fn) {
        return runAfterEitherAsync(other, fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return Stage.racesWith(other, async(executor, via -> super.runAfterEitherAsync(other, fn, via)));
    }

    @Override
    public final <U> CompletableFuture<U> thenCompose(Function<? super T, ? extends CompletionStage<U>> fn) {
        Composition<T, U> composition = new Composition<>(fn);
        return Stage.attached(composition.feeds(super.thenCompose(composition)));
    }

    @Override
    public final <U> CompletableFuture<U> thenComposeAsync(Function<? super T, ? extends CompletionStage<U>> fn) {
        return thenComposeAsync(fn, defaultExecutor());
    }

    @Override
    public final <U> CompletableFuture<U> thenComposeAsync(
            Function<? super T, ? extends CompletionStage<U>> fn, Executor executor) {
        Composition<T, U> composition = new Composition<>(fn);
        return composition.feeds(async(executor, via -> super.thenComposeAsync(composition, via)));
    }

    @Override
    public final CompletableFuture<T> exceptionallyCompose(Function<Throwable, ? extends CompletionStage<T>> fn) {
        Composition<Throwable, T> composition = new Composition<>(fn);
        return Stage.attached(composition.feeds(super.exceptionallyCompose(composition)));
    }

    @Override
    public final CompletableFuture<T> exceptionallyComposeAsync(Function<Throwable, ? extends CompletionStage<T>> fn) {
        return exceptionallyComposeAsync(fn, defaultExecutor());
    }

    @Override
    public final CompletableFuture<T> exceptionallyComposeAsync(
            Function<Throwable, ? extends CompletionStage<T>> fn, Executor executor) {
        Composition<Throwable, T> composition = new Composition<>(fn);
        return composition.feeds(async(executor, via -> super.exceptionallyComposeAsync(composition, via)));
    }
}
