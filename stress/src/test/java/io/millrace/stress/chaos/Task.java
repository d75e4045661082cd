package io.millrace.stress.chaos;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** One submission, and the ledger's page for it. It checks what it can as it starts, and the rest in {@link #audit}. */
final class Task implements Runnable, Callable<Task> {
    static final ThreadLocal<Task> CONTEXT = new ThreadLocal<>();

    private static final ThreadLocal<Task> RUNNING = new ThreadLocal<>();
    private static final ThreadLocal<Runnable> TAKEN_OVER = new ThreadLocal<>();

    final Move move;
    final int number;
    final AtomicInteger reports = new AtomicInteger();

    // Set before it is submitted.
    Runnable work = () -> {};
    boolean throwing;
    boolean interruptsItself;
    boolean hasTimeout;
    Sequence key;
    Sequence priority;
    long notBefore = System.nanoTime();

    /** The actor whose order it must keep, or -1. */
    int actor = -1;

    /** Whether its future may fail or be cancelled for reasons of the caller's, who may also never submit it. */
    boolean dependent;

    volatile Future<?> future;
    volatile boolean refused;
    volatile boolean paused;
    volatile boolean read;
    volatile boolean returned;
    volatile boolean tooLateToStart;
    volatile boolean mayBeCancelled;
    volatile boolean mayBeInterrupted;

    private final Ledger ledger;
    private final AtomicInteger runs = new AtomicInteger();
    private int handBacks;
    private volatile boolean ranOnWorker;
    private volatile boolean cancelled;

    Task(Ledger ledger, Move move, int number) {
        this.ledger = ledger;
        this.move = move;
        this.number = number;
    }

    /** The overflow handler's way to run a task, to which its key no longer applies. */
    static boolean runForHandler(Runnable task) {
        Runnable outer = TAKEN_OVER.get();
        TAKEN_OVER.set(task);
        try {
            task.run();
        } catch (Mischief thrown) {
            thrown.task.reports.incrementAndGet();
        } finally {
            TAKEN_OVER.set(outer);
        }
        return true;
    }

    static boolean isTakenOver() {
        return TAKEN_OVER.get() != null;
    }

    @Override
    public Task call() {
        run();
        return this;
    }

    @Override
    public void run() {
        if (ledger.isRunningHandBacks()) {
            handBacks++;
            return;
        }
        runs.incrementAndGet();
        Task outer = RUNNING.get();
        ranOnWorker = ledger.isOnPoolThread();
        boolean takenOver = isTakenOver();
        boolean alone = ranOnWorker && outer == null && !takenOver;
        checkStart(ranOnWorker && !takenOver);
        Sequence sequence = key != null ? key : alone && ledger.mostThreads.get() == 1 ? priority : null;
        boolean ordered = sequence != null && !takenOver;
        if (ordered) {
            sequence.enter(this);
        }
        RUNNING.set(this);
        try {
            work.run();
            if (ranOnWorker && !takenOver) {
                requireNoStrayInterrupt("ended with another task's interrupt");
            }
            if (interruptsItself) {
                Thread.currentThread().interrupt();
            }
            if (takenOver && outer != null && Thread.currentThread().isInterrupted()) {
                outer.mayBeInterrupted = true; // The pool has no say in what a handler runs.
            }
        } catch (RuntimeException | Error unexpected) {
            ledger.fail(this + " met an exception", unexpected);
        } finally {
            returned = true;
            RUNNING.set(outer);
            if (ordered) {
                sequence.leave();
            }
        }
        if (throwing) {
            throw new Mischief(this);
        }
    }

    private void checkStart(boolean runByPool) {
        require(System.nanoTime() - notBefore >= 0, "started early");
        require(!tooLateToStart, "started after its unowned executor had terminated");
        require(!paused || ledger.ending, "started while the pool was paused");
        Task context = CONTEXT.get();
        require(
                !ledger.propagates || context == this || (move == Move.INVOKE && context == null),
                "ran without its submitter's context");
        if (runByPool) {
            requireNoStrayInterrupt("started with another task's interrupt");
        }
    }

    /** That holds for a task on top of another, too. */
    private void requireNoStrayInterrupt(String otherwise) {
        require(
                !Thread.currentThread().isInterrupted() || mayBeInterrupted || hasTimeout || ledger.mayInterrupt,
                otherwise);
    }

    boolean hasStarted() {
        return runs.get() > 0;
    }

    void cancel(boolean interrupt) {
        mayBeCancelled = true;
        if (interrupt) {
            mayBeInterrupted = true;
        }
        if (future.cancel(interrupt)) {
            cancelled = true;
        }
    }

    void require(boolean condition, String otherwise) {
        if (!condition) {
            ledger.fail(this + " " + otherwise, null);
        }
    }

    /** Call after termination. Returns whether the task is gone with no trace of its own, as a dropped one is. */
    boolean audit() throws InterruptedException {
        int ends = runs.get() + handBacks;
        require(ends <= (refused ? 0 : 1), "ended more than once");
        require(reports.get() <= 1 || dependent, "was reported twice");
        if (future != null) {
            auditFuture();
        } else if (!refused && !dependent) {
            require(ends == 1 || hasTimeout || ledger.mayDrop, "was lost");
            require(!throwing || runs.get() == 0 || hasTimeout || reports.get() == 1, "failed silently");
            return ends == 0;
        }
        return false;
    }

    private void auditFuture() throws InterruptedException {
        if (!future.isDone()) {
            require(false, "has an open future");
            return;
        }
        require(!cancelled || future.isCancelled(), "was cancelled, yet its future says otherwise");
        require(handBacks == 0 || future.isCancelled(), "was handed back, yet its future is not cancelled");
        try {
            require(future.get() == this && runs.get() == 1 && !throwing, "has a result that it did not give");
        } catch (CancellationException e) {
            boolean closedTimer = move == Move.SCHEDULE && ledger.mayCancelTimers;
            boolean byPool = runs.get() == 0 && (handBacks == 1 || closedTimer || ledger.mayDrop);
            require(mayBeCancelled || dependent || byPool, "was cancelled for no reason");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Mischief own && own.task == this) {
                require(read || dependent || !ranOnWorker || reports.get() == 1, "failed unread and unreported");
            } else {
                boolean mayExpire = hasTimeout || (ledger.mayShed && runs.get() == 0);
                require(dependent || (mayExpire && e.getCause() instanceof TimeoutException), "failed with " + e);
            }
        }
    }

    @Override
    public String toString() {
        return move + " task " + number + " (runs " + runs + ", handed back " + handBacks + (refused ? ", refused" : "")
                + (key != null ? ", keyed" : "") + (hasTimeout ? ", timeout" : "") + ")";
    }
}
