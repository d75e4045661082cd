package io.millrace.internal.group;

import io.millrace.Priority;
import io.millrace.internal.evidence.WaitingCode;
import io.millrace.internal.limit.TenantQueues;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Runner;
import io.millrace.internal.worker.Worker;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The right of one task to run in its group. It is made with the task in hand, runs that on some thread, and is given back
 * when the task returns, or later if the task has asked to keep it. A worker may use one for task after task.
 *
 * <p>A permit with a lender does not count against the limit: the lender's task waits for it, and does nothing meanwhile.
 */
public final class Permit {
    private static final ThreadLocal<@Nullable Permit> CURRENT = new ThreadLocal<>();

    /** Spares threads the thread-local. Only one that holds a permit and is no worker needs to see it true, and each sets it itself. */
    private static boolean anyHeld;

    public final Group group;

    /** Made now, since the heap may be full once the task has left its queue. */
    final GroupTurn turn;

    // Its slot, if it counts against the limit, and whether it is being given back. See Permits.
    Permits.@Nullable Block block;
    int slot;
    volatile boolean ending;

    // Guarded by the group's lock.
    @Nullable
    Permit lender;

    volatile @Nullable Permit borrower;
    TenantQueues.@Nullable Tenant tenant;
    boolean hasReservedStart;

    /** Whether its task is the outermost on a worker. Written before the worker shows the permit. */
    boolean inTurn;

    /** Whether it began on a loan. Its lender may have ended since. */
    boolean borrowed;

    Priority priority = Priority.NORMAL;

    /** When its task began, if its group has an adaptive limit or a rate; otherwise zero. */
    long startedAt;

    /** To whom it was lent for a wait that the pool knows nothing of, if it ever was. A child outranks a follow-up. */
    volatile @Nullable Guess guess;

    /** When the other party to such a loan to a child last ended, or zero. */
    long loanEndedAt;

    /** What its task waits for, without a time limit or for room. */
    volatile @Nullable PoolFuture<?> awaited;

    volatile @Nullable Group awaitsRoomIn;
    volatile RoomWaiters.@Nullable Waiter roomWait;

    /** The task of another group that it last let start in its place, under a limit for all virtual threads. */
    @Nullable
    GroupJob<?> standIn;

    /** That of the task below its own on the thread's stack, which waits for whatever this one does. Its own thread only. */
    private @Nullable Permit below;

    /** The places beyond a capacity that its task has taken. Its own thread only. */
    private int overdraft;

    /** Whether another thread was taking a task when it took its latest. Its own thread only. */
    boolean collided;

    private @Nullable Object entry;
    private @Nullable GroupJob<?> job;
    private volatile @Nullable Thread thread;
    private @Nullable Worker worker;
    private @Nullable Parent submitter;
    private @Nullable Parent asParent;
    private volatile boolean failed;
    private long waitingSince;

    /** The supervisor's own: until when its task is taken to be in a wait that no queued task can end, or zero. */
    private long unrelatedUntil;

    /** Set once its task has asked to keep it: how many of the task's return and the release are still to come. */
    private volatile @Nullable AtomicInteger claims;

    enum Guess {
        CHILD,
        FOLLOW_UP
    }

    Permit(Group group) {
        this.group = group;
        turn = new GroupTurn(this);
    }

    /** The permit of the innermost group task that the current thread is running. */
    public static @Nullable Permit current() {
        Worker worker = Worker.current();
        return worker != null ? heldBy(worker) : anyHeld ? CURRENT.get() : null;
    }

    static @Nullable Permit heldBy(Runner runner) {
        return runner instanceof Worker worker && worker.waits.permit() instanceof Permit held ? held : null;
    }

    /** Its task: a bare Runnable or a job. Another thread may see one that has just ended. */
    public @Nullable Object entry() {
        return entry;
    }

    /** Its task, unless that is bare. */
    @Nullable
    GroupJob<?> job() {
        return job;
    }

    void setEntry(@Nullable Object task) {
        setEntry(task, task instanceof GroupJob<?> own ? own : null);
    }

    /** Spares a look at a bare task, whose cache line other threads may be writing. */
    void setEntry(@Nullable Object task, @Nullable GroupJob<?> asJob) {
        if (job != null) {
            job.forget(this);
        }
        entry = task;
        job = asJob;
        waitingSince = 0;
        unrelatedUntil = 0;
        submitter = asJob == null ? null : asJob.parent;
    }

    /** Null before its task has a thread, and after it has returned. */
    public @Nullable Thread thread() {
        return thread;
    }

    void setThread(@Nullable Thread starting) {
        thread = starting;
    }

    @Nullable
    Worker worker() {
        return thread == null ? null : worker;
    }

    public Priority priority() {
        return priority;
    }

    /** Runs its task on the current thread, and gives the permit back. */
    public void run(Runnable task) {
        Permit outer = enter();
        try {
            task.run();
        } finally {
            if (exit(outer)) {
                group.release(this);
            }
        }
    }

    /** Returns the permit that the thread held before. */
    @Nullable
    Permit enter() {
        worker = Worker.current();
        Permit outer = worker != null ? heldBy(worker) : becomeCurrent();
        below = outer;
        thread = Thread.currentThread();
        if (worker != null) {
            worker.waits.setPermit(this);
        }
        group.starting(this);
        return outer;
    }

    /** A thread's first use of the thread-local needs memory. It waits for that, since the task has left its queue. */
    private @Nullable Permit becomeCurrent() {
        if (!anyHeld) {
            anyHeld = true; // Not each time, or the carriers would contend for its cache line.
        }
        while (true) {
            try {
                Permit outer = CURRENT.get();
                CURRENT.set(this);
                return outer;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    /** Returns whether the caller must now give it back. */
    boolean exit(@Nullable Permit outer) {
        thread = null;
        below = null;
        if (worker != null) {
            worker.waits.setPermit(outer);
        } else {
            CURRENT.set(outer);
        }
        AtomicInteger open = claims;
        if (open == null || open.decrementAndGet() == 0) {
            return true;
        }
        group.openStages.incrementAndGet();
        return false;
    }

    /** Lets go of its task, which has ended with its stage. */
    void endTask() {
        setEntry(null);
        standIn = null;
        if (awaited != null) {
            awaited = null; // A trial of follow-ups may refer to it for long.
        }
        if (asParent != null) {
            asParent.end();
            asParent = null;
            overdraft = 0;
        }
    }

    Parent asParent() {
        if (asParent == null) {
            asParent = new Parent(this, null, submitter);
        }
        return asParent;
    }

    boolean wasSubmittedByATask() {
        return submitter != null;
    }

    /** Keeps it beyond its task's return, until the result is run. Meanwhile it counts as waiting for the stage. */
    Runnable keep(CompletionStage<?> stage) {
        AtomicInteger open = claims != null ? claims : new AtomicInteger(1);
        AtomicBoolean released = new AtomicBoolean();
        open.incrementAndGet();
        claims = open;
        if (stage instanceof PoolFuture<?> future) {
            awaited = future;
            group.loans.lendIfNeeded(this);
        }
        return () -> {
            if (released.compareAndSet(false, true) && open.decrementAndGet() == 0) {
                group.callbackCredit.callEnded();
                group.openStages.decrementAndGet();
                group.release(this);
            }
        };
    }

    boolean wasLentToAChild() {
        return guess != null && guess == Guess.CHILD; // A full heap could not load the class.
    }

    boolean hasLoan() {
        return lender != null || borrower != null;
    }

    /** Whether its task was a bare one of {@code NORMAL} priority that has left nothing to tidy up. */
    boolean isUnchanged() {
        return job == null && priority == Priority.NORMAL && asParent == null && tenant == null && !hasLoan();
    }

    /** Whether only the count of permits needs to hear of its end. */
    boolean isPlain() {
        return !borrowed && tenant == null && !hasReservedStart;
    }

    boolean isKept() {
        return claims != null;
    }

    /** For the supervisor: for how long it has seen the task parked on a future, or its stage open. Negative if it is neither. */
    long nanosWaitingForAFuture(long now) {
        Thread holder = thread;
        boolean waits =
                isKept() || awaited != null || (holder != null && LockSupport.getBlocker(holder) instanceof Future);
        long since = !waits || ending ? 0 : waitingSince == 0 ? now : waitingSince;
        waitingSince = since;
        return since == 0 ? -1 : now - since;
    }

    /** For the supervisor: whether its task is in a call that no queued task can end. It may take the thread's stack. */
    boolean waitsForSomethingElse(long now) {
        Thread holder = thread;
        if (unrelatedUntil != 0 && now - unrelatedUntil < 0) {
            return true;
        }
        boolean unrelated =
                holder != null && WaitingCode.of(holder.getStackTrace(), List.of()) == WaitingCode.UNRELATED;
        unrelatedUntil = unrelated ? now + PermitLoans.LONG_PATIENCE_NANOS : 0;
        return unrelated;
    }

    void noteFailure() {
        failed = true;
    }

    boolean hasFailed() {
        return failed;
    }

    /** For its own thread, which is about to wait for a future without a time limit; with null, has done so. */
    public void setAwaited(@Nullable PoolFuture<?> future) {
        for (Permit each = this; each != null; each = each.below) {
            each.awaited = future;
            if (future != null) {
                each.group.loans.lendIfNeeded(each);
            }
        }
    }

    /**
     * For its own thread, which has found a group's queue full: whether it may pass the capacity. It may if only tasks that wait
     * like itself could make room, and then others have credit too.
     */
    public boolean mayPassCapacityOf(Group full) {
        long now = System.nanoTime();
        awaitsRoomIn = full;
        if (full.roomCredit.tryUse(overdraft, waitsAsAChildIn(full), now)) {
            asParent();
            overdraft++;
            return true;
        }
        if (!Needs.isOutOfRoomForGood(full)) {
            return false;
        }
        overdraft = 0;
        full.giveRoomCredit(now);
        return true;
    }

    boolean waitsAsAChildIn(Group full) {
        return group == full && awaitsRoomIn == full && wasSubmittedByATask();
    }

    /** Like {@link #setAwaited}, for a wait for room. */
    public void setRoomWait(RoomWaiters.@Nullable Waiter wait) {
        for (Permit each = this; each != null; each = each.below) {
            each.roomWait = wait;
        }
        awaitsRoomIn = null;
    }
}
