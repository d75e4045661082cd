package io.millrace.spring;

import io.millrace.TaskFuture;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The future of an {@code @Async} method. It is not the pool's {@link TaskFuture}, because applications rely on what
 * Spring's does: a failure comes wrapped in {@link CompletionException}, {@code ...Async} stages run on the JDK's
 * default executor, and cancelling a {@code CompletableFuture} interrupts nothing.
 *
 * <p>It holds the pool's future and passes on to it that it was read, so the pool reports a failure that nobody read.
 */
final class MethodFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    private final boolean interruptible;

    private volatile @Nullable TaskFuture<?> task;

    // Each writer of these three then looks at the other two, so the last of them tells the pool.
    private volatile @Nullable TaskFuture<?> keeper;
    private volatile boolean read;
    private volatile boolean failed;

    MethodFuture(boolean interruptible) {
        this.interruptible = interruptible;
    }

    /** @param keepsFailure the task, or another future whose failure the pool reports unless it is read */
    void follow(TaskFuture<?> submitted, TaskFuture<?> keepsFailure) {
        task = submitted;
        keeper = keepsFailure;
        passOnRead();
    }

    /** Runs the method, unless the caller has ended this future already. Returns what it threw. */
    @Nullable
    Throwable completeFrom(Callable<T> method) {
        if (isDone()) {
            return null;
        }
        try {
            complete(method.call());
            return null;
        } catch (Throwable thrown) {
            fail(thrown);
            return thrown;
        }
    }

    void fail(Throwable thrown) {
        if (getNumberOfDependents() > 0) {
            read = true; // allOf and anyOf attach themselves through no method of this class.
        }
        failed = true;
        passOnRead();
        boolean wrapped = thrown instanceof CompletionException && !interruptible;
        completeExceptionally(wrapped ? thrown : new CompletionException(thrown));
    }

    boolean isRead() {
        return read;
    }

    private void markRead() {
        if (!read) {
            read = true;
            passOnRead();
        }
    }

    private void passOnRead() {
        TaskFuture<?> submitted = keeper;
        if (read && failed && submitted != null) {
            var unused = TaskContext.submitDecorated(() -> submitted.handle((value, failure) -> null));
        }
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(false);
        TaskFuture<?> submitted = task;
        if (cancelled && submitted != null) {
            submitted.cancel(mayInterruptIfRunning && interruptible);
        }
        return cancelled;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        markRead();
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        markRead();
        return super.get(timeout, unit);
    }

    @Override
    public T join() {
        markRead();
        return super.join();
    }

    @Override
    public T getNow(T valueIfAbsent) {
        markRead();
        return super.getNow(valueIfAbsent);
    }

    @Override
    public boolean isCompletedExceptionally() {
        markRead();
        return super.isCompletedExceptionally();
    }

    /** Every stage that is added to this future begins here. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        markRead();
        return new CompletableFuture<>();
    }

    /** Another future's {@code thenCompose} and {@code thenCombine} call this. */
    @Override
    public CompletableFuture<T> toCompletableFuture() {
        markRead();
        return this;
    }

    @Override
    public CompletionStage<T> minimalCompletionStage() {
        markRead();
        return super.minimalCompletionStage();
    }
}
