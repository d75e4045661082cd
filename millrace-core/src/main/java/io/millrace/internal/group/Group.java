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
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.OutageBrake;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.task.Origin;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One group: its settings, its queue, and whether a task may start. Its {@link PermitExchange} starts and ends them. Any
 * thread may call any method.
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
    final RoomCredit roomCredit = new RoomCredit(System.nanoTime());
    final Object lock = new Object();
    final FairShares.Share share;
    final BareTasks bareTasks;
    final RateLimit rate;
    final PermitExchange exchange;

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

    Group(Groups groups, GroupConfig config, boolean declared, BiFunction<Group, Priority, Origin> bareOrigins) {
        this.groups = groups;
        this.context = groups.context;
        this.declared = declared;
        share = declared ? new FairShares.Share() : groups.onWorkers.ungrouped;
        bareTasks = new BareTasks(this, bareOrigins);
        virtual = config.virtualThreads() || context.settings().config.virtualThreads();
        queue = new GroupQueue(this, lock, counters, groups.queues);
        rate = new RateLimit(lock, groups::alarms, this::wakeAll, this::retryLoans);
        exchange = new PermitExchange(this, limit);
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

    /** The same, less the tasks that have returned and whose stages are open. */
    public int threadsAtLeast() {
        return Math.max(0, runningAtLeast() - openStages.get());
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

    /** Once the rate allows a start. If there is no permit for it, a loan had to wait, and the supervisor retries those. */
    private void retryLoans() {
        if (!mayStart()) {
            groups.wakeups.tickNow();
        }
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

    boolean isPlain() {
        return plain;
    }

    /** Whether a new task would be the next anyway, and so needs only a permit. It takes no lock. */
    boolean needsNoQueue() {
        return plain && !isHeldBack() && !queue.holdsTasks();
    }

    /** To be asked once the task is seen, so that one which was submitted after a change of the settings obeys it. */
    boolean mayReusePermits() {
        return plain && !isHeldBack() && permits.running() <= limit();
    }

    /** Takes the next task of a priority, with its permit; with -1, of whichever is due. Null if none may start, and then the caller must ask {@link #hasStartable} again: the permit that this call held for a moment may have turned another thread away. */
    @Nullable
    Permit startNext(int priority) {
        return exchange.swap(null, true, priority);
    }

    /** See {@link PermitExchange#takeNext}. */
    boolean takeNext(Permit permit) {
        return exchange.takeNext(permit);
    }

    /** Called on the permit's thread, just before its task. A job may yet be claimed by another, and tells of its own start. */
    void starting(Permit permit) {
        if (permit.job() == null) {
            exchange.started(permit);
        }
    }

    /** See {@link PermitExchange#release}. */
    public void release(Permit permit) {
        exchange.release(permit);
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
