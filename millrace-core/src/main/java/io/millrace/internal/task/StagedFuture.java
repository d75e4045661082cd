package io.millrace.internal.task;

import io.millrace.TaskFuture;
import io.millrace.internal.events.Tasks;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Overrides every stage method to record what will complete the new stage, which CompletableFuture does not expose. The
 * pool needs that to cancel a stage whose task it stops, and to find the task that a waiter on the stage is waiting
 * for.
 */
abstract class StagedFuture<T extends @Nullable Object> extends PoolFuture<T> {
    StagedFuture(Origin origin) {
        super(origin);
    }

    /** Adds one kind of async stage, with its function wrapped by the callback and run through the executor. */
    private interface Attach<R> {
        CompletableFuture<R> to(Callback callback, Executor via);
    }

    /** On a future that is done, the function runs at once, and so in its caller's context. */
    private Callback sync() {
        return isDone() ? Callback.PLAIN : syncWithOther();
    }

    private Callback syncWithOther() {
        return Callback.sync(origin.context.hooks);
    }

    private <R> CompletableFuture<R> async(Executor executor, Attach<R> attach) {
        return async(executor, new StageRun(), attach);
    }

    private <R> CompletableFuture<R> async(Executor executor, StageRun run, Attach<R> attach) {
        Origin target = Origin.of(executor);
        Callback callback = Callback.async(origin.context.hooks, target == null ? null : target.context.hooks, run);
        if (target == null) {
            // CompletableFuture does without the common pool where that has too few threads.
            Executor other =
                    executor == ForkJoinPool.commonPool() ? new CompletableFuture<>().defaultExecutor() : executor;
            Executor via = completion -> other.execute(new Tasks.Hidden(() -> run.runCompletion(completion)));
            return Stage.completedBy(run, attach.to(callback, via));
        }
        // Handed back, the work is attached again to a source that is by then complete, and so runs at once.
        AsyncStage task = new AsyncStage(
                target.context == origin.context ? target.asContinuation() : target,
                run,
                () -> attach.to(callback, Runnable::run).getNow(null));
        return task.completes(Stage.completedBy(run, attach.to(callback, task)));
    }

    @Override
    public final TaskFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        Objects.requireNonNull(supplier);
        Origin target = Origin.of(executor);
        StageRun run = new StageRun();
        Callback callback = Callback.async(origin.context.hooks, target == null ? null : target.context.hooks, run);
        SupplyTask<T> supply = new SupplyTask<>(this, supplier, callback);
        CompletableFuture<T> unused = Stage.completedBy(run, this);
        if (target == null) {
            executor.execute(new Tasks.Hidden(supply));
        } else {
            Origin part = target.withoutRetry().asPartOf(this);
            part.admit(part.newDetachedJob(supply, null).timedBy(part.sampler.draw()));
        }
        return this;
    }

    // A function that is given the failure and returns has read it. One that throws leaves that to its stage.

    private <U> BiFunction<T, Throwable, U> handling(BiFunction<? super T, Throwable, ? extends U> fn) {
        Objects.requireNonNull(fn);
        return (value, failure) -> afterReading(fn.apply(value, failure));
    }

    private Function<Throwable, T> recovering(Function<Throwable, ? extends T> fn) {
        Objects.requireNonNull(fn);
        return failure -> afterReading(fn.apply(failure));
    }

    private BiConsumer<T, Throwable> observing(BiConsumer<? super T, ? super Throwable> fn) {
        Objects.requireNonNull(fn);
        return (value, failure) -> {
            fn.accept(value, failure);
            markReadIfFailed();
        };
    }

    private <U extends @Nullable Object> U afterReading(U result) {
        markReadIfFailed();
        return result;
    }

    @Override
    public final <U> TaskFuture<U> thenApply(Function<? super T, ? extends U> fn) {
        return Stage.attached(super.thenApply(sync().function(fn)));
    }

    @Override
    public final TaskFuture<Void> thenAccept(Consumer<? super T> fn) {
        return Stage.attached(super.thenAccept(sync().consumer(fn)));
    }

    @Override
    public final TaskFuture<Void> thenRun(Runnable fn) {
        return Stage.attached(super.thenRun(sync().runnable(fn)));
    }

    @Override
    public final TaskFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> fn) {
        if (isAttachingOwn()) {
            return super.whenComplete(fn);
        }
        return Stage.attached(super.whenComplete(sync().biConsumer(observing(fn))));
    }

    @Override
    public final <U> TaskFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> fn) {
        return Stage.attached(super.handle(sync().biFunction(handling(fn))));
    }

    @Override
    public final TaskFuture<T> exceptionally(Function<Throwable, ? extends T> fn) {
        return Stage.attached(super.exceptionally(sync().function(recovering(fn))));
    }

    @Override
    public final TaskFuture<T> copy() {
        return Stage.attached(super.copy());
    }

    @Override
    public final <U> TaskFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn, Executor executor) {
        return Stage.attached(async(executor, (call, via) -> super.thenApplyAsync(call.function(fn), via)));
    }

    @Override
    public final TaskFuture<Void> thenAcceptAsync(Consumer<? super T> fn, Executor executor) {
        return Stage.attached(async(executor, (call, via) -> super.thenAcceptAsync(call.consumer(fn), via)));
    }

    @Override
    public final TaskFuture<Void> thenRunAsync(Runnable fn, Executor executor) {
        return Stage.attached(async(executor, (call, via) -> super.thenRunAsync(call.runnable(fn), via)));
    }

    @Override
    public final TaskFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> fn, Executor executor) {
        return Stage.attached(
                async(executor, (call, via) -> super.whenCompleteAsync(call.biConsumer(observing(fn)), via)));
    }

    @Override
    public final <U> TaskFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> fn, Executor executor) {
        return Stage.attached(async(executor, (call, via) -> super.handleAsync(call.biFunction(handling(fn)), via)));
    }

    @Override
    public final TaskFuture<T> exceptionallyAsync(Function<Throwable, ? extends T> fn, Executor executor) {
        return Stage.attached(
                async(executor, (call, via) -> super.exceptionallyAsync(call.function(recovering(fn)), via)));
    }

    @Override
    public final <U, V> TaskFuture<V> thenCombine(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn) {
        return Stage.attached(Stage.needsAlso(
                other, super.thenCombine(followed(other), syncWithOther().biFunction(fn))));
    }

    @Override
    public final <U, V> TaskFuture<V> thenCombineAsync(
            CompletionStage<? extends U> other, BiFunction<? super T, ? super U, ? extends V> fn, Executor executor) {
        return Stage.attached(Stage.needsAlso(
                other,
                async(executor, (call, via) -> super.thenCombineAsync(followed(other), call.biFunction(fn), via))));
    }

    @Override
    public final <U> TaskFuture<Void> thenAcceptBoth(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn) {
        return Stage.attached(Stage.needsAlso(
                other, super.thenAcceptBoth(followed(other), syncWithOther().biConsumer(fn))));
    }

    @Override
    public final <U> TaskFuture<Void> thenAcceptBothAsync(
            CompletionStage<? extends U> other, BiConsumer<? super T, ? super U> fn, Executor executor) {
        return Stage.attached(Stage.needsAlso(
                other,
                async(executor, (call, via) -> super.thenAcceptBothAsync(followed(other), call.biConsumer(fn), via))));
    }

    @Override
    public final TaskFuture<Void> runAfterBoth(CompletionStage<?> other, Runnable fn) {
        return Stage.attached(Stage.needsAlso(
                other, super.runAfterBoth(followed(other), syncWithOther().runnable(fn))));
    }

    @Override
    public final TaskFuture<Void> runAfterBothAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return Stage.attached(Stage.needsAlso(
                other,
                async(executor, (call, via) -> super.runAfterBothAsync(followed(other), call.runnable(fn), via))));
    }

    @Override
    public final <U> TaskFuture<U> applyToEither(CompletionStage<? extends T> other, Function<? super T, U> fn) {
        return Stage.attached(Stage.racesWith(
                other, super.applyToEither(followed(other), syncWithOther().function(fn))));
    }

    @Override
    public final <U> TaskFuture<U> applyToEitherAsync(
            CompletionStage<? extends T> other, Function<? super T, U> fn, Executor executor) {
        return Stage.attached(Stage.racesWith(
                other,
                async(executor, (call, via) -> super.applyToEitherAsync(followed(other), call.function(fn), via))));
    }

    @Override
    public final TaskFuture<Void> acceptEither(CompletionStage<? extends T> other, Consumer<? super T> fn) {
        return Stage.attached(Stage.racesWith(
                other, super.acceptEither(followed(other), syncWithOther().consumer(fn))));
    }

    @Override
    public final TaskFuture<Void> acceptEitherAsync(
            CompletionStage<? extends T> other, Consumer<? super T> fn, Executor executor) {
        return Stage.attached(Stage.racesWith(
                other,
                async(executor, (call, via) -> super.acceptEitherAsync(followed(other), call.consumer(fn), via))));
    }

    @Override
    public final TaskFuture<Void> runAfterEither(CompletionStage<?> other, Runnable fn) {
        return Stage.attached(Stage.racesWith(
                other, super.runAfterEither(followed(other), syncWithOther().runnable(fn))));
    }

    @Override
    public final TaskFuture<Void> runAfterEitherAsync(CompletionStage<?> other, Runnable fn, Executor executor) {
        return Stage.attached(Stage.racesWith(
                other,
                async(executor, (call, via) -> super.runAfterEitherAsync(followed(other), call.runnable(fn), via))));
    }

    @Override
    public final <U> TaskFuture<U> thenCompose(Function<? super T, ? extends CompletionStage<U>> fn) {
        Composition<U> composition = new Composition<>();
        CompletableFuture<U> stage = super.thenCompose(composition.function(sync().function(fn)));
        return Stage.attached(composition.feeds(Stage.completedBy(composition.run, stage)));
    }

    @Override
    public final <U> TaskFuture<U> thenComposeAsync(
            Function<? super T, ? extends CompletionStage<U>> fn, Executor executor) {
        Composition<U> composition = new Composition<>();
        return Stage.attached(composition.feeds(async(
                executor,
                composition.run,
                (call, via) -> super.thenComposeAsync(composition.function(call.function(fn)), via))));
    }

    @Override
    public final TaskFuture<T> exceptionallyCompose(Function<Throwable, ? extends CompletionStage<T>> fn) {
        Composition<T> composition = new Composition<>();
        CompletableFuture<T> stage = super.exceptionallyCompose(composition.function(sync().function(fn)));
        return Stage.attached(composition.feeds(Stage.completedBy(composition.run, stage)));
    }

    @Override
    public final TaskFuture<T> exceptionallyComposeAsync(
            Function<Throwable, ? extends CompletionStage<T>> fn, Executor executor) {
        Composition<T> composition = new Composition<>();
        return Stage.attached(composition.feeds(async(
                executor,
                composition.run,
                (call, via) -> super.exceptionallyComposeAsync(composition.function(call.function(fn)), via))));
    }
}
