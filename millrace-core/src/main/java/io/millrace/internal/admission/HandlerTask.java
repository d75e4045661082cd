package io.millrace.internal.admission;

import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStack;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A job as an overflow handler sees it. It is a Future, so that an executor which drops it can cancel it. */
record HandlerTask<T extends @Nullable Object>(Job<T> job) implements RunnableFuture<T> {
    @Override
    public void run() {
        // It runs in the current frame and not a nested one, so that the other executor's interrupts reach it.
        TaskStack stack = TaskStack.acquire();
        try {
            job.runInFrame(stack.top());
        } finally {
            stack.release();
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        return job.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean isCancelled() {
        return job.isCancelled();
    }

    @Override
    public boolean isDone() {
        return job.isDone();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        return job.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return job.get(timeout, unit);
    }
}
