package io.millrace.internal.unowned;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Delayed;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One task sent through an unowned executor. The pool runs the ticket, and the ticket runs the task unless it has been
 * withdrawn. Any thread may call any method; the ticket's monitor guards its fields.
 *
 * <pre>
 * enrolled --admit--> waiting --begin--> running --end--> finished (a periodic task waits again)
 * enrolled or waiting --withdraw--> withdrawn: it never runs here
 * waiting --the pool ends it--> off the roster, but it still runs if the pool handed it back
 * </pre>
 *
 * <p>A worker can begin before the submitter has admitted. A ticket withdrawn before either is refused to its
 * submitter and never handed back, so that it ends in one way only.
 */
final class Ticket {
    private final Roster roster;
    private final boolean periodic;

    /** A {@link Runnable}, or with {@code callable} a {@link Callable}. Null once withdrawn or finished. */
    private @Nullable Object task;

    private final boolean callable;
    private @Nullable Future<?> future;
    private @Nullable Thread runner;
    private boolean accepted;
    private boolean withdrawn;
    private boolean released;
    private boolean interrupted;
    private volatile boolean finished;

    private Ticket(Roster roster, Object task, boolean callable, boolean periodic) {
        this.roster = roster;
        this.task = task;
        this.callable = callable;
        this.periodic = periodic;
    }

    static Ticket once(Roster roster, Runnable task) {
        return new Ticket(roster, task, false, false);
    }

    static Ticket calling(Roster roster, Callable<?> task) {
        return new Ticket(roster, task, true, false);
    }

    static Ticket periodic(Roster roster, Runnable task) {
        return new Ticket(roster, task, false, true);
    }

    /** Makes the future through which the pool says that it has dropped, cancelled or handed back this ticket. */
    @SuppressWarnings("FutureReturnValueIgnored") // The stage is only a callback.
    CompletableFuture<?> droppedSignal() {
        CompletableFuture<?> signal = new CompletableFuture<>() {
            /** No user sees this future, so it does not take a failure over: the pool must still report that. */
            @Override
            public boolean completeExceptionally(Throwable failure) {
                super.completeExceptionally(failure);
                return false;
            }
        };
        signal.whenComplete((result, failure) -> release());
        return signal;
    }

    void requireOpen() {
        roster.requireOpen();
    }

    /** Records that the pool has taken the ticket, or throws if a shutdown came first. */
    synchronized void admit(@Nullable Future<?> poolFuture) {
        future = poolFuture;
        if (withdrawn || (periodic && released && !finished)) {
            cancelFuture();
        }
        if (withdrawn && !accepted) {
            throw roster.refusal();
        }
        accepted = true;
    }

    /** The pool will not start the task again. The ticket leaves the roster now, or when its current run ends. */
    synchronized void release() {
        released = true;
        if (runner == null) {
            roster.remove(this);
        }
    }

    void run() {
        Object work = begin();
        if (work == null) {
            return;
        }
        boolean threw = true;
        try {
            ((Runnable) work).run();
            threw = false;
        } finally {
            end(threw);
        }
    }

    /** Gives the task's result, or null if it has been withdrawn. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller made the ticket from a Callable<T>.
    <T extends @Nullable Object> @Nullable T call() throws Exception {
        Object work = begin();
        if (work == null) {
            return null;
        }
        try {
            return ((Callable<T>) work).call();
        } finally {
            end(false);
        }
    }

    synchronized boolean cancel(Future<?> poolFuture, boolean interrupt) {
        if (finished || !poolFuture.cancel(interrupt)) {
            return false;
        }
        task = null;
        release();
        return true;
    }

    /** For {@code shutdown()}: ends a periodic task, and refuses one whose submitter is still waiting for room. */
    synchronized void drain() {
        if (periodic || !accepted) {
            withdraw();
        }
    }

    /** For {@code close()}: cancels a timer that is not yet due, and says whether this was one. */
    synchronized boolean cancelIfNotDue() {
        return future instanceof Delayed timer && timer.getDelay(TimeUnit.NANOSECONDS) > 0 && withdraw() != null;
    }

    /** For {@code shutdownNow()}: withdraws the task if it is not running, and gives its work, if any is left. */
    synchronized @Nullable Runnable handBack() {
        Object work = withdraw();
        if (work == null || !accepted) {
            return null;
        }
        return callable ? asRunnable((Callable<?>) work) : (Runnable) work;
    }

    synchronized void interrupt() {
        if (runner != null && !runner.isInterrupted()) {
            interrupted = true;
            runner.interrupt();
        }
    }

    /** Whether the task has returned or thrown for the last time; its future is then complete, or about to be. */
    boolean isFinished() {
        return finished;
    }

    synchronized @Nullable Object task() {
        return task;
    }

    synchronized boolean isWithdrawn() {
        return withdrawn;
    }

    synchronized boolean isRunBy(Thread thread) {
        return thread.equals(runner);
    }

    /** Gives the task if this call is what kept it from running. */
    private @Nullable Object withdraw() {
        if (runner != null) {
            if (periodic) {
                released = true;
                cancelFuture();
            }
            return null;
        }
        if (task == null || released || (future != null && future.isDone())) {
            release();
            return null;
        }
        Object work = task;
        task = null;
        withdrawn = true;
        // Under the lock, so that a worker about to begin cannot complete the future as if the task had run.
        cancelFuture();
        release();
        return work;
    }

    private void cancelFuture() {
        if (future != null) {
            future.cancel(false);
        }
    }

    private synchronized @Nullable Object begin() {
        if (task == null || runner != null) {
            return null;
        }
        accepted = true;
        runner = Thread.currentThread();
        return task;
    }

    private synchronized void end(boolean threw) {
        runner = null;
        if (interrupted) {
            // Under caller-runs the thread goes on to other work, for which the interrupt was not meant.
            Thread.interrupted();
        }
        if (!periodic || released || threw) {
            task = null;
            finished = !periodic || threw;
            roster.remove(this);
        }
    }

    private static Runnable asRunnable(Callable<?> work) {
        return () -> {
            try {
                work.call();
            } catch (RuntimeException e) {
                throw e;
            } catch (Exception e) {
                throw new CompletionException(e);
            }
        };
    }
}
