package io.millrace.internal.engine;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The task of a {@code completeAsync}. */
record Supply<T extends @Nullable Object>(PoolFuture<T> future, Supplier<? extends T> userTask)
        implements Runnable, Tasks.Wrapper {

    /** For an executor that cannot be told of the future. If it leads to a pool, the marker forbids dropping the task. */
    record Hidden(Runnable supply) implements Runnable, CompletableFuture.AsynchronousCompletionTask {
        @Override
        public void run() {
            supply.run();
        }
    }

    @Override
    public void run() {
        try {
            if (!future.isDone()) {
                future.complete(userTask.get());
            }
        } catch (Throwable failure) {
            future.completeExceptionally(PoolFuture.asThrown(failure));
        }
    }

    @Override
    public Runnable handBack() {
        Callable<? extends T> supplying = userTask::get;
        return future.isDone() ? () -> {} : Tasks.handBack(supplying, true);
    }
}
