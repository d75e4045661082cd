package io.millrace.stress.chaos;

import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One submission, and the ledger's page for it. It checks what it can as it starts, and the rest in {@link #audit}. */
final class Task implements Runnable, Callable<Task> {
    static final ThreadLocal<Task> CONTEXT = new ThreadLocal<>();

    private static final ThreadLocal<Task> RUNNING = new ThreadLocal<>();
    private static final ThreadLocal<Runnable> TAKEN_OVER = new ThreadLocal<>();
    private static final ThreadLocal<Boolean> USED = ThreadLocal.withInitial(() -> false);

    final Move move;
    final int number;
    final AtomicInteger reports = new AtomicInteger();

    // Set before it is submitted.
    Runnable work = () -> {};
    Place place = Place.of(null);
    Retrying retrying = Retrying.NEVER;
    boolean scoped;
    boolean interruptsItself;
    boolean hasTimeout;
    Sequence key;
    Sequence priority;
    volatile long notBefore = System.nanoTime();

    /** How many of its first runs throw. */
    int failures;

    /** Whether it submits and waits, during which another task may run under its permit. */
    boolean mayLend;

    /** The actor whose order it must keep, or -1. */
    int actor = -1;

    /** Whether its future may fail or be cancelled for reasons of the caller's, who may also never submit it. */
    boolean dependent;

    volatile Future<?> future;
    volatile boolean refused;
    volatile boolean paused;
    volatile boolean read;
    volatile boolean tooLateToStart;
    volatile boolean mayBeCancelled;
    volatile boolean mayBeInterrupted;

    private final Ledger ledger;
    private final AtomicInteger runs = new AtomicInteger();
    private int handBacks;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile boolean ranElsewhere;
    private volatile boolean lostItsKey;
    private volatile boolean succeeded;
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

    void goesTo(Place chosen, Retrying policy, Dice dice) {
        place = chosen;
        retrying = policy;
        if (policy.isOn() && failures == 0) {
            failures = dice.below(policy.attempts());
        }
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
        perform().run();
        if (lastRunFailed()) {
            throw new Mischief(this);
        }
    }

    /** Its run lasts until the stage completes. */
    CompletionStage<Task> callAsync(Dice dice) {
        if (ledger.isRunningHandBacks()) {
            return CompletableFuture.completedFuture(call());
        }
        Runnable end = perform();
        return Reply.of(this, lastRunFailed() ? new Mischief(this) : null, dice, end);
    }

    private boolean lastRunFailed() {
        return hasStarted() && runs.get() <= failures;
    }

    /** Does the work of one attempt, and returns what ends that. */
    private Runnable perform() {
        require(!running.getAndSet(true), "ran beside its own earlier attempt");
        boolean again = runs.incrementAndGet() > 1;
        boolean takenOver = isTakenOver();
        boolean runByPool = ledger.isOnPoolThread() && !takenOver;
        boolean alone = runByPool && RUNNING.get() == null;
        if (!ledger.isOnPoolThread()) {
            ranElsewhere = true;
        }
        if (takenOver && !again) {
            lostItsKey = true;
        }
        checkStart(runByPool);
        if (alone) {
            checkThread();
        }
        Runnable leavePlace = enterPlace();
        Sequence sequence =
                lostItsKey ? null : key != null ? key : alone && ledger.mostThreads.get() == 1 ? priority : null;
        if (sequence != null) {
            sequence.enter(this, again);
        }
        doWork(runByPool, takenOver);
        return () -> {
            if (sequence != null) {
                sequence.leave();
            }
            leavePlace.run();
            succeeded = succeeded || !lastRunFailed();
            tooLateToStart = tooLateToStart || cancelled || (succeeded && !hasTimeout);
            notBefore = System.nanoTime() + retrying.leastWaitNanos();
            running.set(false);
        };
    }

    private Runnable enterPlace() {
        place.noteStart(notBefore);
        Runnable leave = place.enter(this);
        if (!mayLend) {
            return leave;
        }
        leave.run();
        return () -> {};
    }

    private void checkThread() {
        boolean virtual = ledger.virtual || (place.group() != null && place.group().virtual);
        require(virtual == isOnVirtualThread(), "ran on the wrong kind of thread");
        require(!virtual || !USED.get(), "ran on a virtual thread that was not new");
        USED.set(true);
    }

    private static boolean isOnVirtualThread() {
        return Thread.currentThread().getClass().getSimpleName().endsWith("VirtualThread");
    }

    private void doWork(boolean runByPool, boolean takenOver) {
        Task outer = RUNNING.get();
        boolean listed = isOnVirtualThread() && ledger.virtualThreads.add(Thread.currentThread());
        RUNNING.set(this);
        try {
            work.run();
            if (runByPool) {
                requireNoStrayInterrupt("ended with another task's interrupt");
            }
            if (interruptsItself) {
                Thread.currentThread().interrupt();
            }
            if (takenOver && outer != null && Thread.currentThread().isInterrupted()) {
                outer.mayBeInterrupted = true; // The pool has no say in what a handler runs.
            }
            if (interruptsItself && outer != null && isOnVirtualThread()) {
                outer.mayBeInterrupted = true; // There, as on any caller's thread, it looks like a plain interrupt.
                outer.interruptsItself = true;
            }
        } catch (RuntimeException | Error unexpected) {
            ledger.fail(this + " met an exception", unexpected);
        } finally {
            RUNNING.set(outer);
            if (listed) {
                ledger.virtualThreads.remove(Thread.currentThread());
            }
        }
    }

    private void checkStart(boolean runByPool) {
        require(System.nanoTime() - notBefore >= 0, "started early");
        require(!tooLateToStart, "started after it had succeeded or been cancelled, or its scope had ended");
        require(!paused || ledger.ending, "started while its pool or group was paused");
        Task context = CONTEXT.get();
        require(
                !ledger.propagates
                        || context == this
                        || ((move == Move.INVOKE || move == Move.GRAPH) && context == null),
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

    boolean isRunning() {
        return running.get();
    }

    boolean hasSucceeded() {
        return succeeded;
    }

    boolean mayBeDropped() {
        return ledger.mayDrop || place.mayDrop();
    }

    /** For a scope or executor that has just ended. Only a pool that is stopped gives up on an open stage. */
    void requireOver(String whose) {
        tooLateToStart = true;
        require(!isRunning() || (move == Move.ASYNC && ledger.mayInterrupt), "outlived " + whose);
        require(future == null || future.isDone(), "was open at the end of " + whose);
    }

    /** For a task whose future has failed with what it threw. */
    void requireAllAttemptsMade() {
        require(
                runs.get() == retrying.attempts() || retrying.hasBudget() || hasTimeout || scoped || ledger.ending,
                "failed with attempts left");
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
        require(ends <= (refused ? 0 : retrying.attempts()) && handBacks <= 1, "ended more than once");
        require(handBacks == 0 || !succeeded || hasTimeout, "was handed back after it had succeeded");
        require(reports.get() <= 1 || dependent, "was reported twice");
        if (future != null) {
            auditFuture();
        } else if (!refused && !dependent && !scoped) {
            require(ends > 0 || hasTimeout || mayBeDropped(), "was lost");
            boolean retryTaken = retrying.isOn() && (handBacks == 1 || mayBeDropped() || ledger.mayShed);
            require(!lastRunFailed() || hasTimeout || retryTaken || reports.get() == 1, "failed silently");
            require(!succeeded || hasTimeout || reports.get() == 0, "was reported, though it succeeded");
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
        boolean mayHaveWaited = runs.get() < retrying.attempts();
        try {
            require(future.get() == this && succeeded, "has a result that it did not give");
        } catch (CancellationException e) {
            boolean closedTimer = move == Move.SCHEDULE && ledger.mayCancelTimers;
            boolean byPool = (mayHaveWaited && (handBacks == 1 || closedTimer || mayBeDropped()))
                    || (move == Move.ASYNC && ledger.mayInterrupt);
            require(mayBeCancelled || dependent || byPool, "was cancelled for no reason");
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Mischief own && own.task == this) {
                require(read || dependent || ranElsewhere || reports.get() == 1, "failed unread and unreported");
            } else {
                boolean mayExpire = hasTimeout || (ledger.mayShed && mayHaveWaited);
                require(dependent || (mayExpire && e.getCause() instanceof TimeoutException), "failed with " + e);
            }
        }
    }

    @Override
    public String toString() {
        return move + " task " + number + " (runs " + runs + ", handed back " + handBacks + (refused ? ", refused" : "")
                + (key != null ? ", keyed" : "") + (hasTimeout ? ", timeout" : "")
                + (retrying.isOn() ? ", " + retrying : "") + (scoped ? ", scoped" : "")
                + (place.group() != null ? ", in " + place.group().group.name() : "")
                + (place.tenant() != null ? ", tenant" : "") + ")";
    }
}
