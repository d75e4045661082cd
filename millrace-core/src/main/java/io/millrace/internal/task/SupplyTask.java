package io.millrace.internal.task;

import io.millrace.internal.events.Tasks;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The task of a {@code completeAsync}. As in CompletableFuture, a failure is stored in a CompletionException. */
record SupplyTask<T extends @Nullable Object>(PoolFuture<T> future, Supplier<? extends T> userTask, Callback callback)
        implements Runnable, Tasks.Wrapper {

    @Override
    public void run() {
        try {
            if (!future.isDone()) {
                future.complete(callback.call(userTask));
            }
        } catch (Throwable failure) {
            future.completeExceptionally(failure instanceof CompletionException ? failure : PoolFuture.wrap(failure));
        }
    }

    @Override
    public Runnable handBack() {
        Callable<? extends T> supplying = userTask::get;
        return future.isDone() ? () -> {} : Tasks.handBack(supplying, true);
    }
}
