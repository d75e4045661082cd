package io.millrace.internal.task;

import io.millrace.ReportedException;
import io.millrace.TaskFuture;
import io.millrace.internal.events.ReadMark;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.queue.Handles;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.support.WaitList;
import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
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
 * <p>CompletableFuture stores a result and runs its callbacks in one call, and a slow callback must not hold up
 * waiters. So where there may be callbacks, the completer first says that it {@linkplain #isCompleting is completing}
 * and wakes one waiter, which spins until the result is there and wakes the rest.
 *
 * <p>Its fields and {@link Job}'s fill 40 bytes exactly; anything rarer goes in the {@link FutureWaiters}.
 */
public abstract class PoolFuture<T extends @Nullable Object> extends TaskFuture<T> {
    private static final VarHandle WAITERS = Handles.field(MethodHandles.lookup(), "waiters", FutureWaiters.class);
    private static final VarHandle FLAGS = Handles.field(MethodHandles.lookup(), "flags", byte.class);

    /** Someone has seen its failure. */
    private static final byte READ = 1;

    /** A stage has been added, or is being, and any failure passes on to it. */
    private static final byte FOLLOWED = 2;

    /** A thread is about to complete it. */
    private static final byte COMPLETING = 4;

    /** A compose function has returned it, or a stage that follows from it alone. */
    private static final byte COMPOSED = 8;

    /** Set while the pool attaches a callback of its own, for which no {@link Stage} must be made. */
    private static final ThreadLocal<@Nullable Boolean> ATTACHING_OWN = new ThreadLocal<>();

    /** Never changes. It is not final because that costs a fence for each task, which the queue provides anyway. */
    public Origin origin;

    private volatile @Nullable FutureWaiters<PoolFuture<?>> waiters;

    private volatile byte flags;

    /** Carries what CompletableFuture would otherwise take for a cancellation, unwrap, or fail to wrap. */
    public static final class Thrown extends CompletionException {
        private static final long serialVersionUID = 1L;

        Thrown(@Nullable String message, Throwable cause) {
            super(message, cause);
        }
    }

    PoolFuture(Origin origin) {
        this.origin = origin;
    }

    /** Gives what this future still waits for: other futures, or for a task, nothing. */
    public abstract void forEachSource(Consumer<PoolFuture<?>> action);

    /** How many of the dependents are the pool's own, or the JDK's, and so read nothing for the user. */
    int ownDependents() {
        FutureWaiters<PoolFuture<?>> current = waiters;
        return current == null ? 0 : current.ownDependents();
    }

    final boolean hasUsersDependents() {
        return getNumberOfDependents() > ownDependents();
    }

    @Override
    public final T get() throws InterruptedException, ExecutionException {
        if (!isDone() && !origin.await(this, true)) {
            throw new InterruptedException();
        }
        markReadIfFailed();
        return super.get();
    }

    @Override
    public final T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        long nanos = unit.toNanos(timeout);
        if (!isDone() && !origin.await(this, nanos)) {
            throw new TimeoutException();
        }
        markReadIfFailed();
        return super.get();
    }

    @Override
    public final T join() {
        if (!isDone()) {
            origin.await(this, false);
        }
        markReadIfFailed();
        return super.join();
    }

    @Override
    public final T getNow(T valueIfAbsent) {
        return isDone() ? join() : valueIfAbsent;
    }

    /**
     * CompletableFuture calls this on the second source of a stage, and on the result of a compose, and then reads the
     * future's result field directly. Any other caller has as yet read nothing.
     */
    @Override
    public final CompletableFuture<T> toCompletableFuture() {
        if (!has(READ | FOLLOWED) && (!isDone() || isCompletedExceptionally())) {
            StackWalker.StackFrame caller = StackWalker.getInstance()
                    .walk(frames -> frames.skip(1).findFirst())
                    .orElseThrow();
            if (caller.getClassName().startsWith(CompletableFuture.class.getName())) {
                markFollowed();
                if (caller.getClassName().contains("Compose")
                        || caller.getMethodName().contains("Compose")) {
                    markComposed();
                }
            }
        }
        return this;
    }

    private void markComposed() {
        List<PoolFuture<?>> sources = new ArrayList<>(List.of(this));
        while (sources.size() == 1) {
            PoolFuture<?> only = sources.remove(0);
            // The sources of a future that waits for itself form a ring.
            if ((only.setFlag(COMPOSED) & COMPOSED) == 0) {
                only.forEachSource(sources::add);
            }
        }
    }

    /** If so, the callback that submitted it has submitted no other such task. */
    public final boolean isComposed() {
        return has(COMPOSED);
    }

    /** Notes that a stage is being added to the given one, and returns it. */
    static <S extends CompletionStage<?>> S followed(S source) {
        if (source instanceof PoolFuture<?> own) {
            own.markFollowed();
        }
        return source;
    }

    @Override
    public final CompletionStage<T> minimalCompletionStage() {
        markFollowed();
        return super.minimalCompletionStage();
    }

    @Override
    public final <U> TaskFuture<U> newIncompleteFuture() {
        if (isAttachingOwn()) {
            ATTACHING_OWN.set(null);
            return super.newIncompleteFuture();
        }
        markFollowed();
        return Stage.derivedFrom(this);
    }

    @Override
    protected final <U> TaskFuture<U> adopt(CompletableFuture<U> stage) {
        TaskFuture<U> own = super.adopt(stage);
        if (own != stage && own instanceof PoolFuture<U> copy) {
            copy.onCompletion((value, failure) -> stage.cancel(false)); // So that its function no longer starts.
        }
        return own;
    }

    @Override
    public final Executor defaultExecutor() {
        return origin.forStages();
    }

    @Override
    public final TaskFuture<T> orTimeout(long timeout, TimeUnit unit) {
        return withTimeLimit(() -> super.orTimeout(timeout, unit));
    }

    @Override
    public final TaskFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        return withTimeLimit(() -> super.completeOnTimeout(value, timeout, unit));
    }

    /** The JDK attaches a hidden stage that cancels its timer, which must not count as handling a failure. */
    private TaskFuture<T> withTimeLimit(Supplier<TaskFuture<T>> setLimit) {
        waiters().countOwnDependent();
        ATTACHING_OWN.set(Boolean.TRUE);
        try {
            return setLimit.get();
        } finally {
            ATTACHING_OWN.set(null);
        }
    }

    /** Whether the stage that this thread is adding is not the user's. */
    static boolean isAttachingOwn() {
        return ATTACHING_OWN.get() != null;
    }

    /** Adds a callback that runs before those added earlier, and does not count as reading a failure. */
    public final void onCompletion(BiConsumer<@Nullable T, @Nullable Throwable> callback) {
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

    @Override
    public final void obtrudeValue(T value) {
        complete(value);
        super.obtrudeValue(value);
    }

    @Override
    public final void obtrudeException(Throwable failure) {
        completeExceptionally(failure);
        super.obtrudeException(failure);
    }

    /** Completes the future and wakes its waiters, who do not wait for the callbacks. */
    protected final boolean completeAndWake(T value) {
        warnWaiters();
        return completeUnobserved(value);
    }

    /** Whether nobody waits for it and nothing depends on it. */
    final boolean isUnobserved() {
        return waiters == null && getNumberOfDependents() == 0;
    }

    /** Whether something waits for it, or depends on it. */
    public final boolean isWatched() {
        return !isUnobserved();
    }

    /** Saves a fence, for a caller that has made {@link #isCompleting} true and then found the future unobserved. */
    final boolean completeUnobserved(T value) {
        boolean won;
        try {
            won = super.complete(value);
        } catch (RuntimeException | Error escaped) {
            won = resumeDependents(escaped, value);
        }
        wakeWaiters();
        return won;
    }

    public final boolean failAndWake(Throwable failure) {
        Objects.requireNonNull(failure);
        warnWaiters();
        boolean won;
        try {
            won = super.completeExceptionally(failure);
        } catch (RuntimeException | Error escaped) {
            won = resumeDependents(escaped, failure);
        }
        wakeWaiters();
        return won;
    }

    /**
     * CompletableFuture abandons the remaining dependents if it cannot record the failure of one, as when that has a
     * {@code getMessage} that throws. This runs them, and returns whether the result is the one that was offered.
     */
    @SuppressWarnings("NullAway") // The value is never used: a losing completion only runs the callbacks.
    private boolean resumeDependents(Throwable escaped, @Nullable Object offered) {
        if (!isDone()) {
            byte unused = (byte) FLAGS.getAndBitwiseAnd(this, (byte) ~COMPLETING);
            throw Tasks.rethrow(escaped);
        }
        for (Throwable next = escaped; next != null; ) {
            StackGuard.requireHeadroom(); // With stack to spare, each round gets past at least one dependent.
            Log.write(Level.ERROR, origin.context.name, "could not record the failure of a stage", next);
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
    public static Throwable asThrown(Throwable failure) {
        // A failure may climb a long chain of joins, and its message must not grow at each.
        String message;
        try {
            message = failure instanceof CompletionException ? failure.getMessage() : failure.toString();
        } catch (RuntimeException brokenMessage) {
            // CompletableFuture would meet this as it wrapped the failure for a stage, and leave that stage open.
            return new Thrown(failure.getClass().getName(), failure);
        }
        return failure instanceof CancellationException || failure instanceof CompletionException
                ? new Thrown(message, failure)
                : failure;
    }

    static CompletionException wrap(Throwable failure) {
        return asThrown(failure) instanceof Thrown wrapped ? wrapped : new CompletionException(failure);
    }

    static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    private void warnWaiters() {
        if (!isDone()) {
            boolean followed = (setFlag(COMPLETING) & FOLLOWED) != 0;
            FutureWaiters<PoolFuture<?>> current = waiters;
            if (current != null && !current.threads.isEmpty() && (followed || hasUsersDependents())) {
                current.threads.wakeOne();
            }
        }
    }

    /** Whether it is about to be done, and callbacks may run before its waiters are woken. They must not park then. */
    public boolean isCompleting() {
        return has(COMPLETING);
    }

    /** Call after making {@link #isCompleting} true. */
    final void alertOneWaiter() {
        FutureWaiters<PoolFuture<?>> current = waiters;
        if (current != null) {
            current.threads.wakeOne();
        }
    }

    final void wakeWaiters() {
        FutureWaiters<PoolFuture<?>> current = waiters;
        if (current != null) {
            current.threads.wakeAll();
        }
    }

    /** Takes a waiter off the list. It may be the one that was alerted, so it passes the wake-up on. */
    public final void stopWaiting(WaitList.Waiter waiter) {
        waiters().threads.leave(waiter);
        if (isDone()) {
            wakeWaiters();
        } else if (isCompleting()) {
            alertOneWaiter();
        }
    }

    /** Call once the given future can be found among this one's sources, or as a part of it behind a key. */
    public final void notifyDependency(PoolFuture<?> needed) {
        FutureWaiters<PoolFuture<?>> current = waiters;
        if (current != null) {
            current.notifyDependency(needed);
        }
    }

    public final FutureWaiters<PoolFuture<?>> waiters() {
        FutureWaiters<PoolFuture<?>> current = waiters;
        if (current != null) {
            return current;
        }
        FutureWaiters<PoolFuture<?>> created = new FutureWaiters<>();
        return WAITERS.compareAndSet(this, null, created) ? created : waiters();
    }

    /**
     * Arranges for the failure to be reported if nobody reads it. A reader sets its flag and then looks for the record;
     * this does the reverse, so one sees the other.
     */
    final void trackUnread(String taskName, Throwable cause) {
        // A reader sets the flag before it stops counting as a reader, so the count is checked first.
        if (!waiters().hasReader() && !has(READ | FOLLOWED) && !(cause instanceof ReportedException)) {
            waiters()
                    .setUnread(
                            origin.context.failures.unread.track(this, origin.describe(taskName), cause, readMark()));
            if (has(READ | FOLLOWED)) {
                waiters().dismissUnread();
            }
        }
    }

    /** Call once the future has failed. */
    final ReadMark readMark() {
        ReadMark readMark = waiters().readMark(inheritedReadMark());
        if (has(READ)) {
            readMark.set();
        }
        return readMark;
    }

    /** The read mark of the source whose failure this future carries, if there is one. */
    @Nullable
    ReadMark inheritedReadMark() {
        return null;
    }

    /** What it has failed with, unwrapped; null if it has not. This is not a read. */
    public final @Nullable Throwable peekFailure() {
        @Nullable Throwable[] seen = {null};
        if (isCompletedExceptionally()) {
            onCompletion((value, failure) -> seen[0] = failure);
        }
        return seen[0] == null ? null : unwrap(seen[0]);
    }

    public final void markReadIfFailed() {
        if (isCompletedExceptionally()) {
            markRead();
        }
    }

    private void markFollowed() {
        if (!has(FOLLOWED)) {
            setFlag(FOLLOWED);
            FutureWaiters<PoolFuture<?>> current = waiters;
            if (current != null) {
                current.dismissUnread();
                if (isCompleting()) {
                    current.threads.wakeOne(); // The completer may have seen no callbacks.
                }
            }
        }
    }

    public final void markRead() {
        setFlag(READ);
        FutureWaiters<PoolFuture<?>> current = waiters;
        if (current != null) {
            current.markRead();
            current.dismissUnread();
        }
    }

    private boolean has(int anyOf) {
        return (flags & anyOf) != 0;
    }

    /** Returns the flags as they were. */
    private byte setFlag(byte flag) {
        return (byte) FLAGS.getAndBitwiseOr(this, flag);
    }
}
