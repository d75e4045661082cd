package io.millrace.internal.task;

import io.millrace.TaskRejectedException;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.Cancellations;
import io.millrace.internal.support.Outcome;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The executor of one {@code ...Async} stage. It runs the stage's work as a task, and ends the stage if the pool ends
 * that task. CompletableFuture may call it before it has returned the stage, so either can come first; this
 * object owns the task only until both are there.
 */
final class AsyncStage implements Executor, Owner {
    private final Origin origin;
    private final Runnable redo;
    private final StageRun run;
    private final byte handOvers;
    private final @Nullable CapturedContext inherited;
    private volatile @Nullable CompletableFuture<?> stage;
    private @Nullable RichJob<?> job;
    private @Nullable Outcome outcome;
    private @Nullable Throwable cause;

    private final class Work implements Runnable, Tasks.Wrapper {
        private final Runnable completion;

        Work(Runnable completion) {
            this.completion = completion;
        }

        @Override
        public void run() {
            try {
                run.runCompletion(completion);
            } catch (RuntimeException | Error escaped) {
                // CompletableFuture could not record a failure. This ends the stage, or runs its remaining dependents.
                CompletableFuture<?> known = stage;
                if (known == null || !known.completeExceptionally(PoolFuture.asThrown(escaped))) {
                    throw escaped;
                }
            }
        }

        @Override
        public Runnable handBack() {
            return redo;
        }

        @Override
        public Object userTask() {
            return this;
        }
    }

    AsyncStage(Origin origin, StageRun run, Runnable redo) {
        this.origin = origin.withoutRetry();
        this.redo = redo;
        this.run = run;
        handOvers = origin.handOversOfNewStage();
        inherited = origin.context.hooks.captureForStage();
    }

    @Override
    public void execute(Runnable completion) {
        RichJob<?> task = origin.newDetachedJob(new Work(completion), inherited).timedBy(origin.sampler.draw());
        task.handOvers = handOvers;
        CompletableFuture<?> known = stage;
        task.owner = known == null ? this : new Aggregate(known);
        if (known != null && !origin.options.continuation && !origin.hasKey()) {
            // It may have to wait for room that only a worker which waits for this stage could make.
            CompletableFuture<?> unused = Stage.needsAlso(task, known);
        }
        try {
            origin.admit(task);
        } catch (TaskRejectedException refusal) {
            if (known == null || refusal.reason() != TaskRejectedException.Reason.SHUT_DOWN) {
                throw refusal;
            }
            Cancellations.cancel(known);
            return;
        }
        // Published only after admission: a waiter must find it in its key's order, and a cancel must find its place to
        // free.
        synchronized (this) {
            job = task;
            known = stage;
        }
        link(task, known);
    }

    <R> CompletableFuture<R> completes(CompletableFuture<R> future) {
        RichJob<?> task;
        Outcome early;
        synchronized (this) {
            stage = future;
            task = job;
            early = outcome;
        }
        link(task, future);
        if (early != null) {
            new Aggregate(future).taskEnded(early, cause);
        }
        return future;
    }

    private static void link(@Nullable RichJob<?> task, @Nullable CompletableFuture<?> future) {
        if (task != null && future instanceof Stage<?> own) {
            // A run timeout ends the aggregate before it interrupts, so work that returns early cannot complete the
            // stage.
            task.owner = new Aggregate(own);
            own.runsAs(task);
        }
    }

    @Override
    public boolean taskEnded(Outcome ending, @Nullable Throwable failure) {
        if (ending.ranToItsEnd()) {
            return false;
        }
        CompletableFuture<?> known;
        synchronized (this) {
            outcome = ending;
            cause = failure;
            known = stage;
        }
        return known == null || new Aggregate(known).taskEnded(ending, failure);
    }
}
