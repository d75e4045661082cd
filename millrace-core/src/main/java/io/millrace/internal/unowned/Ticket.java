package io.millrace.internal.unowned;

import io.millrace.internal.exit.JvmExit;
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
 *
 * <p>Cancelling the pool's future can terminate the pool, which runs user code. So a cancellation is only decided under
 * the lock. Whoever finds it decided carries it out: before the ticket leaves the roster, and in a worker's case, before
 * the pool could complete the future as if the task had run.
 */
final class Ticket {
    private final Roster roster;
    private final boolean periodic;

    /** A {@link Runnable}, or with {@code callable} a {@link Callable}. Null once cancelled or finished. */
    private @Nullable Object task;

    private final boolean callable;
    private @Nullable Future<?> future;
    private @Nullable Thread runner;
    private @Nullable Runnable interrupter;
    private boolean accepted;
    private boolean withdrawn;
    private boolean cancelled;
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
    void admit(@Nullable Future<?> poolFuture) {
        boolean refused;
        synchronized (this) {
            future = poolFuture;
            refused = withdrawn && !accepted;
            accepted = !refused;
            if (periodic && released && !finished) {
                decideToCancel();
            }
        }
        cancelIfDecided();
        if (refused) {
            throw roster.refusal();
        }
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
            cancelIfDecided();
            return;
        }
        boolean threw = true;
        try {
            ((Runnable) work).run();
            threw = false;
        } finally {
            end(threw);
            cancelIfDecided();
        }
    }

    /** Gives the task's result, or null if it has been withdrawn. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The caller made the ticket from a Callable<T>.
    <T extends @Nullable Object> @Nullable T call() throws Exception {
        Object work = begin();
        if (work == null) {
            cancelIfDecided();
            return null;
        }
        try {
            return ((Callable<T>) work).call();
        } finally {
            end(false);
            cancelIfDecided();
        }
    }

    boolean cancel(Future<?> poolFuture, boolean interrupt) {
        boolean first;
        synchronized (this) {
            if (finished) {
                return false;
            }
            first = !cancelled && !poolFuture.isDone();
            if (first) {
                decideToCancel();
            }
        }
        boolean succeeded = poolFuture.cancel(interrupt) || (first && poolFuture.isCancelled());
        cancelIfDecided();
        return succeeded;
    }

    /** For {@code shutdown()}: ends a periodic task, and refuses one whose submitter is still waiting for room. */
    void drain() {
        synchronized (this) {
            if (periodic || !accepted) {
                withdraw();
            }
        }
        cancelIfDecided();
    }

    void refuseIfNotAccepted() {
        synchronized (this) {
            if (!accepted) {
                withdraw();
            }
        }
        cancelIfDecided();
    }

    /** For {@code close()}: cancels a timer that is not yet due, and says whether this was one. */
    boolean cancelIfNotDue() {
        boolean notDue;
        synchronized (this) {
            notDue = future instanceof Delayed timer && timer.getDelay(TimeUnit.NANOSECONDS) > 0 && withdraw() != null;
        }
        cancelIfDecided();
        return notDue;
    }

    /** For {@code shutdownNow()}: withdraws the task if it is not running, and gives its work, if any is left. */
    @Nullable
    Runnable handBack() {
        Object work;
        boolean refused;
        synchronized (this) {
            work = withdraw();
            refused = !accepted;
        }
        cancelIfDecided();
        if (work == null || refused) {
            return null;
        }
        return callable ? asRunnable((Callable<?>) work) : (Runnable) work;
    }

    synchronized void interrupt() {
        if (runner != null && interrupter != null) {
            interrupted |= !runner.isInterrupted();
            interrupter.run();
        }
    }

    /** Whether the task has returned or thrown for the last time; its future is then complete, or about to be. */
    boolean isFinished() {
        return finished;
    }

    synchronized @Nullable Object task() {
        return task;
    }

    synchronized boolean hasCalledExit() {
        return runner != null && JvmExit.holds(runner);
    }

    synchronized boolean isRunBy(Thread thread) {
        return thread.equals(runner);
    }

    /** Gives the task if this call is what kept it from running. The caller then calls {@link #cancelIfDecided}. */
    private synchronized @Nullable Object withdraw() {
        if (cancelled) {
            return null;
        }
        if (runner != null) {
            if (periodic) {
                decideToCancel();
            }
            return null;
        }
        if (task == null || released || (future != null && future.isDone())) {
            release();
            return null;
        }
        Object work = task;
        withdrawn = true;
        decideToCancel();
        return work;
    }

    private synchronized void decideToCancel() {
        cancelled = true;
        task = null;
    }

    /** Must be called without the lock. */
    private void cancelIfDecided() {
        Future<?> poolFuture;
        synchronized (this) {
            // A task that is running is left to its canceller, who may want it interrupted, and to its own end.
            if (!cancelled || (runner != null && !periodic)) {
                return;
            }
            poolFuture = future;
        }
        if (poolFuture != null) {
            poolFuture.cancel(false);
        }
        release();
    }

    private synchronized @Nullable Object begin() {
        if (task == null || runner != null) {
            return null;
        }
        accepted = true;
        interrupter = roster.lender.interrupterOfCurrentTask();
        runner = Thread.currentThread();
        return task;
    }

    private synchronized void end(boolean threw) {
        runner = null;
        interrupter = null;
        if (interrupted) {
            // Under caller-runs the thread goes on to other work, for which the interrupt was not meant.
            Thread.interrupted();
        }
        if (!cancelled && (!periodic || released || threw)) {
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
