package io.millrace.internal.group;

import io.millrace.GroupConfig;
import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.limit.CallbackCredit;
import io.millrace.internal.limit.FairShares;
import io.millrace.internal.limit.GroupLimit;
import io.millrace.internal.limit.RoomCredit;
import io.millrace.internal.limit.TenantQueues;
import io.millrace.internal.queue.PaddedLong;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.task.Origin;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One group: its settings, its queue, and the permits under which its tasks run. Any thread may call any method.
 *
 * <p>Nothing is published when a task becomes able to start; {@link #hasStartable} works it out from volatile fields. A
 * submitter queues its task and then reads those, and whoever frees a permit, ends a pause or renews the rate writes one and
 * then looks at the queue. So one of them sees the other, and finds the task a thread.
 */
public final class Group {
    public static final int ANY_WORKERS = GroupLimit.NONE;

    public final Counters counters = new Counters();
    public final RetryBudget retryBudget = new RetryBudget();
    public final RecentFailures recentFailures = new RecentFailures();
    public final OutOfTurn outOfTurn = new OutOfTurn(this);
    public final PermitLoans loans = new PermitLoans(this);
    public final FollowUps followUps = new FollowUps(this);
    public final CallbackCredit callbackCredit = new CallbackCredit();
    public final GroupQueue queue;
    public final boolean virtual;

    /** False for the group that has the tenants of the pool itself, or the tasks of a pool of virtual threads. */
    public final boolean declared;

    final Groups groups;
    final Permits permits = new Permits();
    final RateLimit rate = new RateLimit(this);
    final RoomCredit roomCredit = new RoomCredit(System.nanoTime());
    final Object lock = new Object();
    final FairShares.Share share;
    final BareTasks bareTasks;

    /** The permits whose tasks have returned, and whose stages are open. */
    final AtomicInteger openStages = new AtomicInteger();

    /** Whether its {@link ActiveGroups} lists it. Written under that object's lock. */
    volatile boolean listed;

    /** Whether the task that a worker last timed took less than it does to wake another. */
    volatile boolean tasksAreShort;

    /** Changes with the settings, with a pause and at each of the supervisor's ticks. That ends a window of tiny tasks. */
    volatile int epoch;

    private final PoolContext context;
    private final GroupLimit limit = new GroupLimit();
    private final OutageBrake brake = new OutageBrake(counters, this::wakeAll);

    private volatile GroupSettings settings;
    private volatile boolean paused;

    /** Whether it has neither a rate nor an adaptive limit, which need to hear of each task. */
    private volatile boolean plain;

    /** Lets one holder at a time go to the lock for its next task. A thread parked on the lock itself would cost the others a wake-up with every task. */
    private final PaddedLong turnstile = PaddedLong.create();

    Group(Groups groups, GroupConfig config, boolean declared, BiFunction<Group, Priority, Origin> bareOrigins) {
        this.groups = groups;
        this.context = groups.context;
        this.declared = declared;
        share = declared ? new FairShares.Share() : groups.onWorkers.ungrouped;
        bareTasks = new BareTasks(this, bareOrigins);
        virtual = config.virtualThreads() || context.settings().config.virtualThreads();
        queue = new GroupQueue(this, lock, counters, groups.queues);
        settings = new GroupSettings(config, context.settings(), virtual, declared);
        apply(config);
    }

    public GroupSettings settings() {
        return settings;
    }

    public boolean belongsTo(PoolContext pool) {
        return context == pool;
    }

    /** Also call when the pool's settings have changed. The caller lets one change through at a time. */
    public void reconfigure(GroupConfig config) {
        apply(config);
        rate.endWait();
    }

    private void apply(GroupConfig config) {
        synchronized (lock) {
            settings = new GroupSettings(config, context.settings(), virtual, declared);
            limit.set(config.adaptiveMinimum(), settings.limit, settings.limitsThreadsOnly);
            share.setWeight(config.weight());
            rate.log.setRate(
                    config.rateStarts().orElse(0),
                    config.ratePeriod().map(LiveSettings::nanos).orElse(0L));
            queue.tenants.setLimit(config.limitPerTenant().orElse(TenantQueues.NO_LIMIT));
            queue.sorter.publish();
            plain = !limit.adapts() && !rate.log.isOn();
        }
        endWindows();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void endWindows() {
        synchronized (lock) {
            epoch++;
        }
    }

    /** For the supervisor. Takes a group with no limit out of the pool's sizing, or with {@link #ANY_WORKERS}, puts it back. */
    public void limitWorkers(int workers) {
        int before = limit.workers();
        if (workers != before) {
            synchronized (lock) {
                limit.setWorkers(workers);
            }
            if (workers > before) {
                wakeAll();
            }
        }
    }

    /** Whether its tasks get workers up to its limit, with no decision from the pool's sizing. */
    public boolean isOutsideSizing() {
        return settings.outsideSizing || limit.workers() != ANY_WORKERS;
    }

    /** How many of its tasks could start now if it had no limit. */
    public long countWaitingForAWorker() {
        return isHeldBack() ? 0 : queue.countStartable() + (hasRoomWaiters() ? 1 : 0);
    }

    public int limit() {
        int most = limit.current();
        return settings.limitsThreadsOnly && most != ANY_WORKERS ? most + openStages.get() : most;
    }

    public int running() {
        return permits.running();
    }

    /** The figure for users. */
    public int runningAtLeast() {
        return permits.runningAtLeast();
    }

    public boolean isPaused() {
        return paused;
    }

    /** Whether tasks wait because the rate is used up. */
    public boolean waitsForRate() {
        return rate.isUsedUp();
    }

    public void setPaused(boolean pause) {
        synchronized (lock) {
            paused = pause && context.runState.accepts(false);
        }
        endWindows();
        if (!pause) {
            wakeAll();
        }
    }

    /** For an attempt that is to be retried after that time. The tenant is given by its hash. */
    public void attemptFailed(@Nullable Integer tenant, long backOffNanos) {
        if (settings.config.limit().isPresent()) {
            brake.attemptFailed(tenant, limit(), backOffNanos, groups.alarms());
        }
    }

    /** Whether no task may start, be there a permit or not. */
    boolean isHeldBack() {
        return paused || rate.isUsedUp() || brake.isOn();
    }

    boolean mayStart() {
        return permits.running() < limit() && !isHeldBack();
    }

    public boolean hasStartable() {
        return mayStart() && queue.isReady();
    }

    boolean hasStartable(int priority) {
        return mayStart() && queue.isReady(priority);
    }

    /** Whether a task of it waits or runs, or a submitter waits for room in it. */
    boolean isInUse() {
        return queue.holdsTasks() || hasPermits() || hasRoomWaiters();
    }

    /** How many of its tasks are on a thread. In this order it is too high, if anything. */
    int countThreads() {
        return permits.count() - openStages.get();
    }

    boolean hasPermits() {
        return permits.count() > 0;
    }

    boolean hasRoomWaiters() {
        return queue.levels[1].waiters.any() || queue.levels[0].waiters.any() || queue.levels[2].waiters.any();
    }

    /** How many of its tasks could start now if there were threads. */
    long countStartable() {
        if (!mayStart()) {
            return 0;
        }
        long count = Math.min(Math.max(0, limit() - running()), queue.countStartable());
        synchronized (lock) {
            return rate.log.isOn() ? Math.min(count, rate.log.available(System.nanoTime())) : count;
        }
    }

    /** Sees to it that a task just queued is noticed. Returns whether the caller is to signal a worker. */
    public boolean signal(boolean mayRunUserCode) {
        return groups.dispatcher.signal(this, mayRunUserCode);
    }

    /** For a change that may let any number of tasks start, and any submitter in. Runs no user code. */
    void wakeAll() {
        if (isInUse() && signal(false)) {
            groups.idle.signalWithoutUserCode();
        }
        wakeRoomWaiters();
    }

    void giveRoomCredit(long now) {
        roomCredit.giveToAll(now);
        wakeRoomWaiters();
    }

    void wakeRoomWaiters() {
        for (GroupLevel level : queue.levels) {
            level.waiters.wakeAll();
        }
    }

    void offerRoom() {
        for (GroupLevel level : queue.levels) {
            level.waiters.roomMayHaveOpened();
        }
    }

    /** For a task that has left the queue without running, which may have been the pool's last. */
    void taskLeftQueue() {
        if (rate.isUsedUp() && !queue.holdsTasks() && !hasRoomWaiters()) {
            rate.endWait();
        }
    }

    /** Takes the next task of a priority, with its permit; with -1, of whichever is due. Null if none may start, and then the caller must ask {@link #hasStartable} again: the permit that this call held for a moment may have turned another thread away. */
    @Nullable
    Permit startNext(int priority) {
        return exchange(null, true, priority);
    }

    /** Whether a new task would be the next anyway, and so needs only a permit. It takes no lock. */
    boolean needsNoQueue() {
        return plain && !isHeldBack() && !queue.holdsTasks();
    }

    /** Gives a permit back, from a thread that will not look for the group's next task itself. */
    public void release(Permit permit) {
        if (plain && permit.isPlain() && permits.tryGiveBack(permit)) {
            permit.endTask();
            loans.permitEnded(permit);
            offerRoom();
        } else {
            exchange(permit, false, -1);
        }
        if ((queue.holdsTasks() || hasRoomWaiters()) && signal(false)) {
            groups.idle.signalWithoutUserCode();
        }
        groups.dispatcher.permitEnded(this);
    }

    /** Gives one permit back and takes the next task, either or both, in one step. */
    @Nullable
    Permit exchange(@Nullable Permit ended, boolean takeNext, int priority) {
        Permit next = null;
        long rateWait = 0;
        boolean missed = false;
        boolean startGivenUp = false;
        synchronized (lock) {
            if (ended != null) {
                startGivenUp = ended.hasReservedStart;
                end(ended);
            }
            if (takeNext && mayStart() && !context.runState.isHalted()) {
                rateWait = rate.nanosUntilStart();
                next = rateWait == 0 ? take(priority) : null;
                missed = rateWait == 0 && next == null;
            }
        }
        if (startGivenUp && rate.isUsedUp()) {
            rate.endWait();
        }
        if (rateWait > 0 && queue.isReady()) {
            rate.waitForStart();
        }
        if (missed || (ended != null && next == null)) {
            offerRoom();
        }
        if (missed && virtual) {
            // The last task may have ended, and seen the permit that this thread held for a moment.
            context.runState.advanceWithoutUserCode();
        }
        return next;
    }

    private @Nullable Permit take(int priority) {
        int chosen = priority < 0 ? queue.nextPriority() : queue.atLeast(priority);
        Permit empty = null;
        try {
            if (!queue.isReady(chosen)) {
                return null;
            }
            Permit permit = new Permit(this);
            empty = permits.tryTake(permit, limit()) ? permit : null;
            if (empty == null || !queue.take(chosen, permit)) {
                return null;
            }
            rate.reserveStart(permit);
            empty = null;
            return permit;
        } catch (OutOfMemoryError exhausted) {
            return null; // No task has left the queue, and the supervisor tries again.
        } finally {
            // Also after an overflow: code that runs for the first time needs more stack than was checked for.
            if (empty != null) {
                permits.giveBack(empty);
            }
        }
    }

    /** Gives the holder of a permit, whose task has ended, its next task under the same permit. False if it must give that back. */
    boolean takeNext(Permit permit) {
        // It is the end of a permit that shows whether its loan has helped.
        if (!plain || permit.hasLoan() || permit.borrowed || permit.isKept() || permit.guess != null) {
            return false;
        }
        if (permit.tenant != null || !queue.isPlain()) {
            return takeNextInTurn(permit);
        }
        Object entry = queue.pollPlain(permit);
        if (entry != null) {
            permit.endTask();
            permit.setEntry(entry);
            permit.priority = Priority.NORMAL;
        }
        return entry != null;
    }

    /** To be asked once the task is seen, so that one which was submitted after a change of the settings obeys it. */
    boolean mayReusePermits() {
        return plain && !isHeldBack() && permits.running() <= limit();
    }

    private boolean takeNextInTurn(Permit permit) {
        if (virtual) {
            // Hundreds of virtual threads that spin can keep the one they wait for from ever getting a carrier.
            synchronized (lock) {
                return takeNextLocked(permit);
            }
        }
        int round = 0;
        while (turnstile.get() != 0 || !turnstile.compareAndSet(0, 1)) {
            Spin.await(round++);
        }
        try {
            permit.collided = round > 0;
            synchronized (lock) {
                return takeNextLocked(permit);
            }
        } finally {
            turnstile.setRelease(0);
        }
    }

    private boolean takeNextLocked(Permit permit) {
        if (permit.hasLoan() || !mayReusePermits()) {
            return false;
        }
        try {
            permit.endTask();
            endTenantsTask(permit);
            queue.sorter.publish(); // The tenant's more urgent tasks may have waited for this place.
            return queue.take(queue.nextPriority(), permit);
        } catch (OutOfMemoryError exhausted) {
            return false; // No task has left the queue.
        } finally {
            queue.sorter.publish();
        }
    }

    /** Called on the permit's thread, just before its task. A job may yet be claimed by another, and tells of its own start. */
    void starting(Permit permit) {
        if (permit.job() == null) {
            started(permit);
        }
    }

    /** Called on the permit's thread, once its task is sure to run there. Until then a reserved start can be given back. */
    void started(Permit permit) {
        if (permit.hasReservedStart) {
            synchronized (lock) {
                permit.startedAt = System.nanoTime();
                rate.log.started(permit.startedAt);
                permit.hasReservedStart = false;
            }
        } else if (!plain) {
            permit.startedAt = System.nanoTime();
        }
    }

    private void end(Permit permit) {
        if (permit.hasReservedStart) {
            rate.log.cancelReservation();
        }
        if (limit.adapts() && permit.startedAt != 0) {
            limit.taskEnded(
                    permit.startedAt,
                    System.nanoTime(),
                    permit.hasFailed(),
                    running(),
                    queue.isReady() || hasRoomWaiters());
        }
        if (permit.tenant != null) {
            endTenantsTask(permit);
            queue.sorter.publish();
        }
        permit.endTask();
        loans.permitEnded(permit);
        permits.giveBack(permit);
    }

    void endTenantsTask(Permit permit) {
        if (permit.tenant != null) {
            queue.tenants.ended(permit.tenant);
            permit.tenant = null;
        }
    }

    /** The permits in use, oldest first, and at most so many. */
    public List<Permit> permits(int most) {
        return permits.find(most, permit -> true);
    }

    public int countPermits() {
        return permits.count();
    }

    public int peakPermits() {
        return permits.peak();
    }
}
