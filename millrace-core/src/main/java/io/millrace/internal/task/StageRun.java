package io.millrace.internal.task;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The progress of the function that completes a stage, which may begin before CompletableFuture has returned that
 * stage. It lets {@code cancel(true)} interrupt the function, and not the callbacks that follow it on the same thread.
 * It also alerts the stage's waiters just before CompletableFuture completes the stage, since that does not wake them.
 */
final class StageRun {
    private final InterruptibleRun run = new InterruptibleRun();
    private volatile @Nullable PoolFuture<?> stage;
    private volatile boolean completing;

    void belongsTo(PoolFuture<?> owner) {
        stage = owner;
    }

    boolean isCompleting() {
        return completing;
    }

    /** Says that no code of the user's now lies between here and the stage's completion. */
    void expectCompletion() {
        completing = true;
        PoolFuture<?> known = stage;
        if (known != null) {
            known.alertOneWaiter();
        }
    }

    void expectDelay() {
        completing = false;
    }

    /** Runs CompletableFuture's own task for the stage, which may complete it without calling the function. */
    void runCompletion(Runnable completion) {
        expectCompletion();
        try {
            completion.run();
        } catch (RuntimeException | Error escaped) {
            expectDelay();
            throw escaped;
        }
    }

    <R extends @Nullable Object> R call(Supplier<R> function) {
        expectDelay();
        try {
            return run.call(function::get);
        } finally {
            expectCompletion();
        }
    }

    /** Call only once the stage is done. */
    void interrupt() {
        run.interrupt();
    }
}
