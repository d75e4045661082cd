package io.millrace.internal.engine;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A future with no task of its own: a derived stage, or one that a caller completes. CompletableFuture completes a
 * stage through no method that can be overridden, so it watches itself with a callback.
 */
final class Stage<T extends @Nullable Object> extends StagedFuture<T> {
    /** What it waits for; forgotten on completion, so that a long chain does not keep its past alive. */
    private volatile @Nullable Source sources;

    /** The task that does its work, if it is an {@code ...Async} stage. Guarded by this object. */
    private @Nullable Job<?> task;

    private volatile boolean needsAll = true;

    private record Source(PoolFuture<?> future, @Nullable Source next) {}

    private Stage(View view, @Nullable PoolFuture<?> source) {
        super(view);
        sources = source == null || source.isDone() ? null : new Source(source, null);
    }

    static <T extends @Nullable Object> Stage<T> open(View view) {
        return watched(new Stage<>(view, null));
    }

    static <T extends @Nullable Object> Stage<T> derivedFrom(PoolFuture<?> source) {
        return watched(new Stage<>(source.view.forStages(), source));
    }

    private static <T extends @Nullable Object> Stage<T> watched(Stage<T> stage) {
        stage.onCompletion((value, failure) -> stage.completed(failure));
        return stage;
    }

    /** A stage whose source was already done is given its result with no callback run, its own included. */
    @SuppressWarnings("NullAway") // The value is never used: a losing completion only runs the callbacks.
    static <R> CompletableFuture<R> attached(CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage && stage.isDone()) {
            stage.settle(null);
        }
        return derived;
    }

    static <R> CompletableFuture<R> needsAlso(@Nullable CompletionStage<?> other, CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage && other instanceof PoolFuture<?> source) {
            stage.addSource(source);
        }
        return derived;
    }

    static <R> CompletableFuture<R> racesWith(CompletionStage<?> other, CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage) {
            stage.needsAll = false;
        }
        return needsAlso(other, derived);
    }

    private synchronized void addSource(PoolFuture<?> source) {
        if (!isDone() && !source.isDone()) {
            sources = new Source(source, sources);
        }
    }

    /** Ties it to its own task, which is withdrawn if the stage is cancelled or completed before that starts. */
    void runsAs(Job<?> job) {
        synchronized (this) {
            if (!isDone()) {
                task = job;
                addSource(job);
                return;
            }
        }
        withdraw(job);
    }

    private static void withdraw(@Nullable Job<?> job) {
        if (job != null && job.isUnstarted()) {
            job.endIfUnstarted(Outcome.CANCELLED, new Abandoned("Its stage has ended"));
        }
    }

    /** Whether it cannot complete while any one of its sources is open. */
    boolean needsAllSources() {
        return needsAll;
    }

    @Override
    void forEachSource(Consumer<PoolFuture<?>> action) {
        for (Source source = sources; source != null; source = source.next()) {
            action.accept(source.future());
        }
    }

    @Override
    public boolean complete(T value) {
        return settle(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        return settleExceptionally(failure);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return (!isDone() && settleExceptionally(new CancellationException())) || isCancelled();
    }

    @Override
    int ownDependents() {
        return 1 + super.ownDependents();
    }

    private void completed(@Nullable Throwable failure) {
        Job<?> job;
        synchronized (this) {
            sources = null;
            job = task;
            task = null;
        }
        withdraw(job);
        if (failure != null) {
            Throwable cause =
                    failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
            if (failure instanceof Thrown || !(cause instanceof CancellationException)) {
                trackUnread(view.nameOf(null), cause);
            }
        }
        wakeWaiters();
    }
}
