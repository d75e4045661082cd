package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.PaddedLong;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.sizing.SizingStrategy;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.StackGuard;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Decides which workers are awake. Its lock, "the idle lock", guards the counts here, in {@link WorkerQuota} and in
 * {@link WorkerSet}; a submission takes it only to wake someone.
 *
 * <p>While a task waits, one of three things holds: a worker is searching, or one is being woken, or as many are active
 * as may be and the supervisor is awake. Whoever queues a task then calls {@link #signal}. A searcher that finds work,
 * or parks, first stops counting as a searcher and then looks at the queues. All those accesses are volatile, so one
 * side sees the other. Since a wake-up makes a searcher, and nobody is woken while there is one, workers wake one after
 * another and there is no thundering herd. Only a submitter that knows the size of its batch wakes several.
 *
 * <p>A busy worker that pauses for keyed tasks to accumulate ({@link WorkSearch#letWorkGather}) also counts as a
 * searcher for those microseconds.
 *
 * <p>The most recently parked worker is woken first, so that the others can reach their keep-alive.
 */
public final class IdleWorkers {
    private static final int BELOW_TARGET = 0;
    private static final int AT_TARGET = 1;
    private static final int AT_MAXIMUM = 2;

    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final Wakeups wakeups;
    private final Function<Resize.Reason, Worker> newWorker;
    final Object lock = new Object();
    public final WorkerStarter starter;
    public final DeclaredWaits waits;

    private final WorkerQuota quota;
    private final PaddedLong searching = PaddedLong.create();

    /**
     * The workers that are waking the next, and will look at the queues again afterwards. Until then nobody wakes the
     * supervisor for a backlog: the woken worker often takes the waker's CPU, and clears a small burst alone.
     */
    private final AtomicInteger passingOn = new AtomicInteger();

    private int parkedCapacity = 16;
    private ArrayDeque<Worker> parked = new ArrayDeque<>(parkedCapacity);

    /** False while a signal could do nothing: no worker may be woken, and the supervisor is already awake. */
    private volatile boolean signalNeeded = true;

    private volatile boolean supervised;

    /** How the number of workers that are awake stands to the target and to the maximum. */
    private volatile int size = BELOW_TARGET;

    /** Whether a task has been denied a thread since the sizing last asked. */
    private boolean turnedAway;

    IdleWorkers(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            Wakeups wakeups,
            Function<Resize.Reason, Worker> newWorker) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.wakeups = wakeups;
        this.newWorker = newWorker;
        quota = new WorkerQuota(context, workers);
        starter = new WorkerStarter(context, workers, this, wakeups);
        waits = new DeclaredWaits(this, quota, workers);
    }

    /**
     * Wakes or starts a worker, unless one is already searching. Call after making a task visible with a volatile
     * write.
     */
    public void signal() {
        if (searching.get() == 0 && signalNeeded && (size == BELOW_TARGET || passingOn.get() == 0)) {
            wake(true, false);
        }
    }

    /** Like {@link #signal}, but leaves it to the supervisor to call a user's thread factory. */
    public void signalWithoutUserCode() {
        if (searching.get() == 0 && signalNeeded) {
            wake(!context.threads.hasUserFactory(), false);
        }
    }

    public void signalIfWorkWaits() {
        if (workNeedsSignal()) {
            wake(true, false);
        }
    }

    private boolean workNeedsSignal() {
        return searching.get() == 0 && signalNeeded && queues.hasWork();
    }

    /** Wakes a worker even if another is searching, after the target has been raised. Returns whether it did. */
    public boolean wakeAnother() {
        return wake(true, true);
    }

    /**
     * Wakes a worker for each of a batch of tasks just queued, at once and not one after another. Returns whether it
     * woke any.
     */
    public boolean signalBatch(int tasks) {
        long missing = Math.min(tasks, context.cores) - searching.get();
        int woken = 0;
        while (woken < missing && signalNeeded && queues.hasWork() && hasRoom() && wakeAnother()) {
            woken++;
        }
        return woken > 0;
    }

    private boolean hasRoom() {
        synchronized (lock) {
            return quota.room() > 0;
        }
    }

    /** Returns whether a worker was woken or started. */
    private boolean wake(boolean mayStart, boolean besideSearchers) {
        StackGuard.requireHeadroom();
        return wakeUnguarded(mayStart, besideSearchers);
    }

    private boolean wakeUnguarded(boolean mayStart, boolean besideSearchers) {
        Worker worker = null;
        boolean mayShrink;
        synchronized (lock) {
            if (searching.get() != 0 && !besideSearchers) {
                return false;
            }
            if (quota.room() > 0 && !context.runState.isHalted()) {
                worker = activate(
                        Worker.SEARCHING, mayStart ? quota.reasonToStart() : null, context.settings().maxThreads);
            }
            mayShrink = quota.active > context.settings().baseThreads || context.settings().retiresEarly;
        }
        if (worker != null && worker.starter == Thread.currentThread()) {
            starter.start(worker);
        } else if (worker != null) {
            LockSupport.unpark(worker.thread);
        }
        if (mayShrink) {
            wakeups.supervise();
        } else if (worker == null && (passingOn.get() == 0 || !mayStart)) {
            wakeups.superviseBacklog();
        }
        if (worker == null && !mayStart) {
            wakeups.tickNow();
        }
        return worker != null;
    }

    /**
     * Takes a parked worker, or given a reason registers a new one, which the caller must then {@link
     * WorkerStarter#start}.
     */
    private @Nullable Worker activate(int state, Resize.@Nullable Reason reasonToStart, int mostThreads) {
        Worker worker = parked.poll();
        if (worker == null && reasonToStart != null && workers.mayStart(mostThreads)) {
            try {
                worker = register(reasonToStart);
            } catch (OutOfMemoryError exhausted) {
                return null; // The supervisor tries again.
            }
        }
        if (worker != null) {
            countActive(worker, state);
        }
        return worker;
    }

    /** Grows the stack of parked workers first, so that parking never allocates. */
    private Worker register(Resize.Reason reason) {
        StackGuard.requireHeadroom();
        if (workers.count() >= parkedCapacity) {
            ArrayDeque<Worker> larger = new ArrayDeque<>(2 * parkedCapacity);
            larger.addAll(parked);
            parked = larger;
            parkedCapacity *= 2;
        }
        return workers.register(newWorker.apply(reason));
    }

    private void countActive(Worker worker, int state) {
        quota.active++;
        if (state == Worker.SEARCHING) {
            searching.addAndGet(1);
        }
        if (worker.state == Worker.PARKED) {
            worker.state = state;
        } else {
            worker.firstState = state;
        }
        refresh();
    }

    /** Called by both the starter and the new thread, so that neither waits for the other to get a CPU. */
    void confirmStart(Worker worker) {
        synchronized (lock) {
            if (worker.state == Worker.STARTING) {
                workers.started(worker);
                worker.state = worker.firstState;
            }
        }
    }

    /** Undoes the registration of a worker that failed to start. Returns false if its thread is running after all. */
    boolean abandonStart(Worker worker) {
        synchronized (lock) {
            if (worker.state != Worker.STARTING) {
                return false;
            }
            quota.active--;
            if (worker.firstState == Worker.SEARCHING) {
                searching.addAndGet(-1);
            }
            workers.startFailed(worker);
            refresh();
            return true;
        }
    }

    /** Starts a worker if there are fewer than {@code count}, even just after a failure. Returns what went wrong. */
    @Nullable
    Throwable startIfFewerThan(int count, Resize.Reason reason) {
        Worker worker;
        synchronized (lock) {
            if (workers.count() >= count || context.runState.isStopped()) {
                return null;
            }
            worker = register(reason);
            countActive(worker, Worker.SEARCHING);
        }
        return starter.start(worker);
    }

    /**
     * Finds a worker that holds no task, and keeps it for the caller, who must {@link Worker#deliver} to it.
     *
     * @param beyondTarget why the pool may run more than its target for this, or null if it may not
     * @return null only if there was a moment at which no worker was free and none could be started, or, for a
     *     full queue, if the sizing has found that more would not help
     */
    public @Nullable Worker reserve(Resize.@Nullable Reason beyondTarget) {
        return reserve(beyondTarget, false);
    }

    /**
     * Like {@link #reserve}, to run the subtasks that all workers are waiting for. It may exceed the default maximum,
     * but not one that the user set.
     */
    public @Nullable Worker reserveRescuer() {
        return reserve(Resize.Reason.WAITING_WORKER, true);
    }

    private @Nullable Worker reserve(Resize.@Nullable Reason beyondTarget, boolean rescue) {
        for (int round = 0; ; round++) {
            Worker worker;
            boolean mayBecomeFree = false;
            synchronized (lock) {
                if (context.runState.isHalted()) {
                    return null;
                }
                for (Worker other : workers.all()) {
                    if (other.state == Worker.SEARCHING && other.changeState(Worker.SEARCHING, Worker.RESERVED)) {
                        searching.addAndGet(-1);
                        return other;
                    }
                    int state = other.state;
                    mayBecomeFree |=
                            state != Worker.BUSY && state != Worker.PARKED && other.starter != Thread.currentThread();
                }
                int most = rescue ? context.settings().rescueThreads : context.settings().maxThreads;
                int room = quota.roomFor(beyondTarget) + most - context.settings().maxThreads;
                if (room <= 0 && beyondTarget == Resize.Reason.QUEUE_FULL && quota.hasEnough()) {
                    turnedAway = true;
                    return null;
                }
                // A worker between two states may be free in a moment, and is cheaper than a new thread.
                Resize.Reason reason = mayBecomeFree ? null : quota.room() > 0 ? quota.reasonToStart() : beyondTarget;
                worker = room > 0 ? activate(Worker.RESERVED, reason, most) : null;
                if (worker != null && beyondTarget == Resize.Reason.QUEUE_FULL && quota.active > quota.target()) {
                    setTarget(quota.active, beyondTarget);
                }
            }
            if (worker != null) {
                boolean isNew = worker.starter == Thread.currentThread();
                if (isNew && starter.start(worker) != null) {
                    continue;
                }
                if (beyondTarget != Resize.Reason.GROUP_LIMIT || context.settings().retiresEarly) {
                    wakeups.supervise();
                }
                return worker;
            }
            if (!mayBecomeFree) {
                return null;
            }
            Spin.await(round);
        }
    }

    public void beginSearch(Worker worker) {
        searching.addAndGet(1);
        worker.state = Worker.SEARCHING;
        // With no capacity, a free worker is the only room there is.
        queues.offerRoom();
    }

    void endSearch(Worker worker) {
        worker.state = Worker.BUSY;
        searching.addAndGet(-1);
        // A searcher's stack is nearly empty, so it is spared the check for headroom.
        if (workNeedsSignal()) {
            passingOn.incrementAndGet();
            try {
                wakeUnguarded(true, false);
            } finally {
                passingOn.decrementAndGet();
            }
            if (workNeedsSignal()) {
                wakeUnguarded(true, false);
            }
        }
    }

    /** Counts a busy worker as a searcher, for a few microseconds. */
    void beginGathering() {
        searching.addAndGet(1);
    }

    void endGathering() {
        searching.addAndGet(-1);
        signalIfWorkWaits();
    }

    /** Spinning is for a few searchers at a time; the rest leave their cores to others. */
    boolean maySpin() {
        return searching.get() <= Math.max(2, context.cores / 4);
    }

    /** Moves a searcher to the parked state, unless someone has reserved it. */
    void park(Worker worker) {
        long now = System.nanoTime();
        synchronized (lock) {
            if (!worker.changeState(Worker.SEARCHING, Worker.PARKED)) {
                return;
            }
            worker.parkedAt = now;
            parked.push(worker);
            quota.parked();
            refresh();
            searching.addAndGet(-1);
        }
        signalIfWorkWaits();
        if (queues.groupsInUse()) {
            queues.groups().workerParks();
        }
        context.runState.advance();
    }

    /** The worker that has been parked for longest. Needs the lock. */
    @Nullable
    Worker longestParked() {
        return parked.peekLast();
    }

    /** Ends a worker, unless it has been woken. Needs the lock. */
    void retire(Worker worker, Resize.Reason reason) {
        if (worker.state == Worker.PARKED) {
            workers.retired(worker, reason);
            parked.removeLastOccurrence(worker);
            worker.state = Worker.RETIRED;
            quota.lapseTo(workers.count());
            refresh();
        }
    }

    /** For a worker that has ceased to count against the target. */
    public void offerPlace() {
        signalIfWorkWaits();
        if (queues.hasRoomWaiters()) {
            queues.offerRoom();
        }
    }

    private void setTarget(int wanted, Resize.Reason reason) {
        quota.setTarget(wanted, reason);
        refresh();
    }

    /**
     * Carries out what the sizing decided, unless the settings have changed since it read them. The caller must then
     * call {@link #signal}.
     *
     * @param reason why the target changes, or null if it stays
     */
    public void resize(
            LiveSettings decidedUnder,
            int mostThatHelp,
            int expectedBurst,
            int target,
            Resize.@Nullable Reason reason) {
        synchronized (lock) {
            if (context.settings() == decidedUnder) {
                quota.mostThatHelp = mostThatHelp;
                quota.expectedBurst = expectedBurst;
                if (reason != null) {
                    setTarget(target, reason);
                }
            }
        }
    }

    /** Publishes new settings. A raised target is kept, unless the sizing policy has changed. */
    public void reconfigure(LiveSettings after) {
        synchronized (lock) {
            LiveSettings before = context.settings();
            boolean keepsGrowth =
                    after.config.sizing().equals(before.config.sizing()) && quota.target() > before.baseThreads;
            context.changeSettings(after);
            quota.mostThatHelp = SizingStrategy.NO_LIMIT;
            setTarget(keepsGrowth ? quota.target() : 0, Resize.Reason.RECONFIGURED);
        }
    }

    public WorkerSet.Totals totals() {
        synchronized (lock) {
            return workers.totals();
        }
    }

    /** How many runs have ended, on all workers past and present. */
    public long finishedRuns() {
        synchronized (lock) {
            return workers.countTasks().finished();
        }
    }

    /** Whether every worker is parked and the test passes, with no worker able to wake and take a task in between. */
    public boolean allParkedAnd(BooleanSupplier test) {
        synchronized (lock) {
            return quota.noneAwake() && test.getAsBoolean();
        }
    }

    /** Records the size beyond which more threads do not help. The supervisor keeps it current while it is awake. */
    public void setMostThatHelp(int workers) {
        synchronized (lock) {
            quota.mostThatHelp = workers;
        }
    }

    /**
     * Whether a task has been denied a thread since the last call. With no queue, that is the only sign of unmet
     * demand.
     */
    public boolean takeTurnedAway() {
        synchronized (lock) {
            boolean was = turnedAway;
            turnedAway = false;
            return was;
        }
    }

    /** Unparks every parked worker, so that it rechecks its keep-alive, the limits and the pool's state. */
    public void reviewParked() {
        synchronized (lock) {
            parked.forEach(worker -> LockSupport.unpark(worker.thread));
        }
    }

    public boolean isSupervised() {
        return supervised;
    }

    /** Returns whether that was a change. */
    public boolean setSupervised(boolean now) {
        synchronized (lock) {
            boolean changed = supervised != now;
            supervised = now;
            refresh();
            return changed;
        }
    }

    /** Publishes the flags that are derived from the counts, for threads that do not take the lock. */
    public void refresh() {
        synchronized (lock) {
            int spare = quota.room();
            boolean matters = !supervised || (spare > 0 && !context.runState.isPaused());
            if (signalNeeded != matters) {
                signalNeeded = matters;
            }
            int threads = quota.roomForGroups() <= 0 ? AT_MAXIMUM : spare <= 0 ? AT_TARGET : BELOW_TARGET;
            if (size != threads) {
                size = threads;
            }
            queues.alerts.set(Alerts.SURPLUS, spare < 0);
            queues.alerts.set(Alerts.EXCESS, quota.isExceeded());
        }
    }

    /** Whether a submitter that waits for room could be given a worker now. */
    public boolean hasThreadToOffer() {
        synchronized (lock) {
            boolean growsWhenFull = context.settings().config.sizing().kind() == Sizing.Kind.WHEN_QUEUE_FULL;
            return (growsWhenFull ? quota.roomForFullQueue() : quota.room()) > 0
                    && !context.runState.isHalted()
                    && (!parked.isEmpty() || workers.mayStart(context.settings().maxThreads));
        }
    }

    public boolean maySpare() {
        synchronized (lock) {
            return quota.maySpare();
        }
    }

    public int target() {
        synchronized (lock) {
            return quota.target();
        }
    }

    /** How many parked workers the target has room for. */
    public int countWakeable() {
        synchronized (lock) {
            return Math.max(0, Math.min(quota.room(), parked.size()));
        }
    }

    public boolean hasSearcher() {
        return searching.get() != 0;
    }

    /** How long ago a worker last parked; zero if none is parked. */
    public long parkedFor() {
        synchronized (lock) {
            Worker latest = parked.peek();
            return latest == null ? 0 : System.nanoTime() - latest.parkedAt;
        }
    }

    public boolean allParked() {
        synchronized (lock) {
            return quota.noneAwake();
        }
    }

    /** Whether work with no threads of its own can have no further worker. */
    public boolean isAtCurrentMaximum() {
        synchronized (lock) {
            return quota.roomBelowMaximum() <= 0;
        }
    }

    public boolean isBelowMaximum() {
        return size != AT_MAXIMUM;
    }

    /** Whether a signal would find a task no worker, although the maximum allows another. */
    public boolean needsThreadBeyondTarget() {
        return size == AT_TARGET && !hasSearcher();
    }
}
