package io.millrace.internal.engine;

import io.millrace.TaskRejectedException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The executor of one {@code ...Async} stage. It runs the stage's work as a task, and ends the stage if the pool ends
 * that task. CompletableFuture may call it before it has returned the stage, so either can come first.
 */
final class AsyncStage implements Executor, Owner {
    private final View view;
    private final Runnable redo;
    private final @Nullable CapturedContext context;
    private @Nullable CompletableFuture<?> stage;
    private @Nullable RichJob<?> job;
    private @Nullable Outcome outcome;
    private @Nullable Throwable cause;

    private record Work(Runnable completion, Runnable handBack) implements Runnable, Tasks.Wrapper {
        @Override
        public void run() {
            completion.run();
        }

        @Override
        public Object userTask() {
            return this;
        }
    }

    AsyncStage(View view, Runnable redo) {
        this.view = view;
        this.redo = redo;
        this.context = view.engine.hooks.capture();
    }

    @Override
    public void execute(Runnable completion) {
        RichJob<?> task =
                RichJob.detached(view, new Work(completion, redo), context).timedBy(view.sampler.draw());
        task.owner = this;
        CompletableFuture<?> known;
        synchronized (this) {
            job = task;
            known = stage;
        }
        link(task, known);
        try {
            view.engine.admission.submit(view, task);
        } catch (TaskRejectedException refusal) {
            if (known == null || refusal.reason() != TaskRejectedException.Reason.SHUT_DOWN) {
                throw refusal;
            }
            known.cancel(false);
        }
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
            new Whole(future).taskEnded(early, cause);
        }
        return future;
    }

    private static void link(@Nullable RichJob<?> task, @Nullable CompletableFuture<?> future) {
        if (task != null && future != null) {
            CompletableFuture<?> unused = Stage.needsAlso(task, future);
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
        return known == null || new Whole(known).taskEnded(ending, failure);
    }
}
