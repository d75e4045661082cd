package io.millrace.internal.engine;

import io.millrace.TaskFuture;
import io.millrace.internal.queue.Handles;
import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all of a pool's futures share: waiting that runs no callbacks, and the duty to report a failure that nobody
 * reads. The result itself lives in the CompletableFuture, so whatever the JDK adds to that class stays right.
 *
 * <p>Its fields and {@link Job}'s fill 40 bytes exactly; anything rarer goes in the {@link Watch}.
 */
abstract class PoolFuture<T extends @Nullable Object> extends TaskFuture<T> {
    private static final VarHandle WATCH = Handles.field(MethodHandles.lookup(), "watch", Watch.class);

    /** Set while the pool attaches a callback of its own, for which no {@link Stage} must be made. */
    private static final ThreadLocal<@Nullable Boolean> ATTACHING_OWN = new ThreadLocal<>();

    /** Never changes. It is not final because that costs a fence for each task, which the queue provides anyway. */
    View view;

    private volatile @Nullable Watch watch;

    /** Whether someone has seen the failure, or has added a stage that will. */
    private volatile boolean read;

    /** Carries what CompletableFuture would otherwise take for a cancellation, unwrap, or fail to wrap. */
    static final class Thrown extends CompletionException {
        private static final long serialVersionUID = 1L;

        Thrown(@Nullable String message, Throwable cause) {
            super(message, cause);
        }
    }

    PoolFuture(View view) {
        this.view = view;
    }

    /** Gives what this future still waits for: other futures, or for a task, nothing. */
    abstract void forEachSource(Consumer<PoolFuture<?>> action);

    /** How many of the dependents are the pool's own, or the JDK's, and so read nothing for the user. */
    int ownDependents() {
        Watch current = watch;
        return current == null ? 0 : current.ownDependents();
    }

    final boolean hasUsersDependents() {
        return getNumberOfDependents() > ownDependents();
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        if (!isDone() && !Waiting.await(this, true, true)) {
            throw new InterruptedException();
        }
        markReadIfFailed();
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(timeout);
        if (!isDone() && !Waiting.await(this, nanos, true)) {
            throw new TimeoutException();
        }
        markReadIfFailed();
        return super.get();
    }

    @Override
    public final T join() {
        if (!isDone()) {
            Waiting.await(this, false, true);
        }
        markReadIfFailed();
        return super.join();
    }

    @Override
    public final T getNow(T valueIfAbsent) {
        return isDone() ? join() : valueIfAbsent;
    }

    /** CompletableFuture calls this on the second source of a stage, and on the result of a compose. */
    @Override
    public final CompletableFuture<T> toCompletableFuture() {
        passOnDuty();
        return this;
    }

    @Override
    public final CompletionStage<T> minimalCompletionStage() {
        passOnDuty();
        return super.minimalCompletionStage();
    }

    @Override
    public final <U> CompletableFuture<U> newIncompleteFuture() {
        if (ATTACHING_OWN.get() != null) {
            ATTACHING_OWN.set(null);
            return new CompletableFuture<>();
        }
        passOnDuty();
        return Stage.derivedFrom(this);
    }

    @Override
    public final Executor defaultExecutor() {
        return view.forStages();
    }

    @Override
    public final CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return withTimeLimit(() -> super.orTimeout(timeout, unit));
    }

    @Override
    public final CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return withTimeLimit(() -> super.completeOnTimeout(value, timeout, unit));
    }

    /** The JDK attaches a hidden stage that cancels its timer, which must not take a failure over. */
    private CompletableFuture<T> withTimeLimit(Supplier<CompletableFuture<T>> setLimit) {
        watch().countOwnDependent();
        ATTACHING_OWN.set(Boolean.TRUE);
        try {
            return setLimit.get();
        } finally {
            ATTACHING_OWN.set(null);
        }
    }

    /** Adds a callback that runs before those added earlier, and does not count as reading a failure. */
    final void onCompletion(BiConsumer<@Nullable T, @Nullable Throwable> callback) {
        ATTACHING_OWN.set(Boolean.TRUE);
        try {
            CompletableFuture<?> unused = super.handle((value, failure) -> {
                callback.accept(value, failure);
                return null;
            });
        } finally {
            ATTACHING_OWN.set(null);
        }
    }

    /** Completes the future and wakes its waiters, who do not wait for the callbacks. */
    final boolean settle(T value) {
        wakeWaitersFirst();
        boolean won;
        try {
            won = super.complete(value);
        } catch (RuntimeException | Error escaped) {
            won = carryOnAfter(escaped, value);
        }
        wakeWaiters();
        return won;
    }

    final boolean settleExceptionally(Throwable failure) {
        Objects.requireNonNull(failure);
        wakeWaitersFirst();
        boolean won;
        try {
            won = super.completeExceptionally(failure);
        } catch (RuntimeException | Error escaped) {
            won = carryOnAfter(escaped, failure);
        }
        wakeWaiters();
        return won;
    }

    /**
     * CompletableFuture abandons the remaining dependents if it cannot record the failure of one, as when that has a
     * {@code getMessage} that throws. This runs them, and returns whether the result is the one that was offered.
     */
    @SuppressWarnings("NullAway") // The value is never used: a losing completion only runs the callbacks.
    private boolean carryOnAfter(Throwable escaped, @Nullable Object offered) {
        if (!isDone()) {
            throw Tasks.rethrow(escaped);
        }
        for (Throwable next = escaped; next != null; ) {
            Stack.requireRoom(); // With room, each round gets past at least one dependent.
            Log.write(Level.ERROR, view.engine.name, "could not record the failure of a stage", next);
            try {
                super.complete(null);
                next = null;
            } catch (RuntimeException | Error another) {
                next = another;
            }
        }
        boolean[] won = {false};
        onCompletion((value, failure) -> won[0] = (failure != null ? failure : value) == offered);
        return won[0];
    }

    /** What to store so that {@code get} gives the very object that a task threw as the cause. */
    static Throwable asThrown(Throwable failure) {
        String message;
        try {
            // A failure may climb a long chain of joins, and its message must not grow at each.
            message = failure instanceof CompletionException ? failure.getMessage() : failure.toString();
        } catch (RuntimeException brokenMessage) {
            // CompletableFuture would meet this as it wrapped the failure for a stage, and leave that stage open.
            return new Thrown(failure.getClass().getName(), failure);
        }
        return failure instanceof CancellationException || failure instanceof CompletionException
                ? new Thrown(message, failure)
                : failure;
    }

    private void wakeWaitersFirst() {
        if (watch != null && getNumberOfDependents() > 0) {
            onCompletion((value, failure) -> wakeWaiters());
        }
    }

    final void wakeWaiters() {
        Watch current = watch;
        if (current != null) {
            current.wakeAll();
        }
    }

    /** Whether a slow callback could run between this future's completion and the waking of its waiters. */
    final boolean mayHaveCallbacks() {
        return read || hasUsersDependents();
    }

    final Watch watch() {
        Watch current = watch;
        if (current != null) {
            return current;
        }
        Watch created = new Watch();
        Watch winner = (Watch) WATCH.compareAndExchange(this, null, created);
        return winner == null ? created : winner;
    }

    /** Call once the future has failed. The reader sets its flag and looks for a record; this does the reverse. */
    final void trackUnread(String taskName, Throwable cause) {
        // A reader sets the flag before it leaves the watch, so the watch is asked first.
        if (!watch().hasReader() && !read) {
            watch().setUnread(view.engine.failures.unread.track(this, view.describe(taskName), cause));
            if (read) {
                watch().dismissUnread();
            }
        }
    }

    final void markReadIfFailed() {
        if (isCompletedExceptionally()) {
            markRead();
        }
    }

    private void passOnDuty() {
        if (!read) {
            markRead();
            wakeWaiters();
        }
    }

    final void markRead() {
        read = true;
        Watch current = watch;
        if (current != null) {
            current.dismissUnread();
        }
    }
}
