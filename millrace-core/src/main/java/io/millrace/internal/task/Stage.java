package io.millrace.internal.task;

import io.millrace.TaskFuture;
import io.millrace.internal.events.ReadMark;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A future with no task of its own: a derived stage, or one that a caller completes. CompletableFuture completes a
 * stage without calling any method that can be overridden, so the stage learns of its own completion from a callback.
 */
public class Stage<T extends @Nullable Object> extends StagedFuture<T> {
    /** What it waits for, or may take a failure from; forgotten on completion, so that a long chain does not keep its past alive. */
    private volatile @Nullable Source sources;

    /** The task that does its work, if it is an {@code ...Async} stage. Guarded by this object. */
    private @Nullable Job<?> task;

    /** The functions that may complete it: its own, or those given to {@code completeAsync}. */
    private volatile @Nullable Run runs;

    private volatile boolean needsAll = true;

    /** Whether it has seen its own completion. Guarded by this object. */
    private boolean finished;

    private record Source(PoolFuture<?> future, @Nullable Source next) {}

    private record Run(StageRun run, @Nullable Run next) {}

    private Stage(Origin origin, @Nullable PoolFuture<?> source) {
        super(origin);
        sources = source == null || hasSucceeded(source) ? null : new Source(source, null);
    }

    /** The caller must pass it to {@link #observingItself}. */
    protected Stage(Origin origin) {
        this(origin, null);
    }

    private static boolean hasSucceeded(PoolFuture<?> future) {
        return future.isDone() && !future.isCompletedExceptionally();
    }

    public static <T extends @Nullable Object> Stage<T> open(Origin origin) {
        return observingItself(new Stage<>(origin, null));
    }

    static <T extends @Nullable Object> Stage<T> derivedFrom(PoolFuture<?> source) {
        return observingItself(new Stage<>(source.origin.forStages(), source));
    }

    protected static <S extends Stage<?>> S observingItself(S stage) {
        stage.onCompletion((value, failure) -> ((Stage<?>) stage).completed(failure));
        return stage;
    }

    /** A stage whose source was already done is given its result with no callback run, its own included. */
    @SuppressWarnings("NullAway") // The value is never used: a losing completion only runs the callbacks.
    static <R> TaskFuture<R> attached(CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage && stage.isDone()) {
            stage.completeAndWake(null);
        }
        return (TaskFuture<R>) derived;
    }

    static <R> CompletableFuture<R> needsAlso(@Nullable CompletionStage<?> other, CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage && other instanceof PoolFuture<?> source) {
            stage.addSource(source);
        }
        return derived;
    }

    public static <R> CompletableFuture<R> racesWith(CompletionStage<?> other, CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage) {
            stage.needsAll = false;
        }
        return needsAlso(other, derived);
    }

    static <R> CompletableFuture<R> completedBy(StageRun run, CompletableFuture<R> derived) {
        if (derived instanceof Stage<R> stage) {
            run.belongsTo(stage);
            synchronized (stage) {
                stage.runs = new Run(run, stage.runs);
            }
        }
        return derived;
    }

    private void addSource(PoolFuture<?> source) {
        synchronized (this) {
            if (finished || hasSucceeded(source)) {
                return;
            }
            sources = new Source(source, sources);
        }
        if (needsAll) {
            notifyDependency(source);
        }
    }

    /** Ties it to its own task, which is cancelled if the stage is cancelled or completed before that starts. */
    void runsAs(Job<?> job) {
        synchronized (this) {
            if (!isDone()) {
                task = job;
                addSource(job);
                return;
            }
        }
        cancelIfUnstarted(job);
    }

    private static void cancelIfUnstarted(@Nullable Job<?> job) {
        if (job != null && job.isUnstarted()) {
            job.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("Its stage has ended"));
        }
    }

    /** Whether it cannot complete while any one of its sources is open. */
    public boolean needsAllSources() {
        return needsAll;
    }

    /** Whether it also waits for a task that is done, as a cancelled one is, to leave its thread. */
    public boolean awaitsReturns() {
        return false;
    }

    @Override
    public void forEachSource(Consumer<PoolFuture<?>> action) {
        for (Source source = sources; source != null; source = source.next()) {
            action.accept(source.future());
        }
    }

    @Override
    public boolean complete(T value) {
        return completeAndWake(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        return failAndWake(failure);
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        if (!isDone()) {
            CancellationException cause = new CancellationException();
            if (mayInterruptIfRunning && runs != null) {
                // As the first callback, it neither waits for the user's callbacks nor fires if another completer wins.
                onCompletion((value, failure) -> {
                    if (failure == cause) {
                        interruptRuns();
                    }
                });
            }
            if (failAndWake(cause)) {
                return true;
            }
        }
        if (mayInterruptIfRunning && !isCancelled()) {
            interruptRuns(); // Its function may still run, after orTimeout for one.
        }
        return isCancelled();
    }

    private void interruptRuns() {
        for (Run each = runs; each != null; each = each.next()) {
            each.run().interrupt();
        }
    }

    @Override
    public boolean isCompleting() {
        for (Run each = runs; each != null; each = each.next()) {
            if (each.run().isCompleting()) {
                return true;
            }
        }
        return super.isCompleting();
    }

    @Override
    @Nullable
    ReadMark inheritedReadMark() {
        Source first = sources;
        Throwable cause = first == null ? null : peekFailure();
        for (Source source = first; source != null && cause != null; source = source.next()) {
            if (source.future().peekFailure() == cause) {
                return source.future().readMark();
            }
        }
        return null;
    }

    @Override
    int ownDependents() {
        return 1 + super.ownDependents();
    }

    /**
     * As its oldest callback, this is the first to run when a source's callback has completed the stage. For the other
     * ways in which CompletableFuture completes it, a {@link StageRun} warns the waiters.
     */
    private void completed(@Nullable Throwable failure) {
        try {
            if (failure != null) {
                ReadMark unused = readMark(); // While the sources are still known.
            }
            Job<?> job;
            synchronized (this) {
                finished = true;
                sources = null;
                job = task;
                task = null;
            }
            cancelIfUnstarted(job);
            if (failure instanceof Thrown || (failure != null && !(unwrap(failure) instanceof CancellationException))) {
                trackUnread(taskName(), unwrap(failure));
            }
        } finally {
            wakeWaiters();
        }
    }

    /** For the report of a failure that nobody reads. */
    protected String taskName() {
        return origin.nameOf(null);
    }
}
