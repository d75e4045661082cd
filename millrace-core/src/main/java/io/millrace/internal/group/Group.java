package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.GroupConfig;
import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.sizing.AdaptiveLimit;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.RichJob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One group: its settings, its queue, and the permits under which its tasks run. Any thread may call any method.
 *
 * <p>Nothing is published when a task becomes able to start; {@link #hasStartable} works it out from volatile fields. A
 * submitter queues its task and then reads those, and whoever frees a permit, ends a pause or renews the rate writes one and
 * then looks at the queue. So one of them sees the other, and finds the task a thread.
 */
public final class Group {
    public final Counters counters = new Counters();
    public final RetryBudget retryBudget = new RetryBudget();
    public final RecentFailures recentFailures = new RecentFailures();
    public final GroupQueue queue;
    public final boolean virtual;

    /** False for the group that has the tenants of the pool itself, or the tasks of a pool of virtual threads. */
    public final boolean declared;

    final Groups groups;
    public final PermitLoans loans = new PermitLoans(this);
    final Object lock = new Object();
    final FairShares.Share share;

    /** Whether its {@link ActiveGroups} lists it. Written under that object's lock. */
    volatile boolean listed;

    private final PoolContext context;
    private final BiFunction<Group, Priority, Origin> bareOrigins;
    private final StartLog rate = new StartLog();

    private volatile GroupSettings settings;
    private volatile int limit;

    /** The permits that count against the limit, and all of them. */
    private volatile int running;

    private volatile int permits;
    private volatile boolean paused;

    /** Set while the rate is used up and a task has found that. */
    private volatile @Nullable Alarm rateAlarm;

    /** Whether a permit may be used for one task after another with no lock, as far as the settings go. */
    private volatile boolean plain;

    private @Nullable AdaptiveLimit adaptive;
    private @Nullable Permit newest;
    private @Nullable Permit oldest;
    private int peak;

    Group(Groups groups, GroupConfig config, boolean declared, BiFunction<Group, Priority, Origin> bareOrigins) {
        this.groups = groups;
        this.context = groups.context;
        this.declared = declared;
        share = declared ? new FairShares.Share() : groups.onWorkers.ungrouped;
        this.bareOrigins = bareOrigins;
        virtual = config.virtualThreads() || context.settings().config.virtualThreads();
        queue = new GroupQueue(this, lock, counters, groups.queues);
        settings = new GroupSettings(config, context.settings(), virtual);
        apply(config);
    }

    public GroupSettings settings() {
        return settings;
    }

    /** Also call when the pool's settings have changed. The caller lets one change through at a time. */
    public void reconfigure(GroupConfig config) {
        apply(config);
        renewRate();
    }

    private void apply(GroupConfig config) {
        synchronized (lock) {
            GroupConfig before = settings.config;
            settings = new GroupSettings(config, context.settings(), virtual);
            if (config.adaptiveMinimum().isEmpty()) {
                adaptive = null;
            } else if (adaptive == null
                    || !config.adaptiveMinimum().equals(before.adaptiveMinimum())
                    || !config.limit().equals(before.limit())) {
                adaptive = new AdaptiveLimit(config.adaptiveMinimum().getAsInt(), settings.limit);
            }
            limit = adaptive == null ? settings.limit : adaptive.limit();
            share.weight = config.weight();
            rate.setRate(
                    config.rateStarts().orElse(0),
                    config.ratePeriod().map(LiveSettings::nanos).orElse(0L));
            queue.tenants.setLimit(config.limitPerTenant().orElse(TenantQueues.NO_LIMIT));
            queue.publish();
            plain = adaptive == null && !rate.isOn();
        }
    }

    public int limit() {
        return limit;
    }

    public int running() {
        return running;
    }

    public boolean isPaused() {
        return paused;
    }

    /** Whether tasks wait because the rate is used up. */
    public boolean waitsForRate() {
        return rateAlarm != null;
    }

    public void setPaused(boolean pause) {
        synchronized (lock) {
            paused = pause && context.runState.accepts(false);
        }
        if (!pause) {
            wakeAll();
        }
    }

    /** Whether no task may start, be there a permit or not. */
    boolean isHeldBack() {
        return paused || rateAlarm != null;
    }

    boolean mayStart() {
        return running < limit && !isHeldBack();
    }

    public boolean hasStartable() {
        return mayStart() && queue.isReady();
    }

    boolean hasStartable(int priority) {
        return mayStart() && queue.isReady(priority);
    }

    /** Whether a task of it waits or runs, or a submitter waits for room in it. */
    boolean isInUse() {
        return queue.holdsTasks() || permits > 0 || hasRoomWaiters();
    }

    /** Under the lock, so that no task is missed on its way from the queue to its permit. */
    boolean holdsTasksOrPermits() {
        synchronized (lock) {
            return permits > 0 || queue.holdsTasks();
        }
    }

    boolean hasThreadInTask() {
        synchronized (lock) {
            for (Permit permit = newest; permit != null; permit = permit.next) {
                if (!permit.isKept() || permit.thread() != null) {
                    return true;
                }
            }
            return false;
        }
    }

    boolean hasPermits() {
        return permits > 0;
    }

    boolean hasRoomWaiters() {
        return queue.levels[1].waiters.any() || queue.levels[0].waiters.any() || queue.levels[2].waiters.any();
    }

    /** How many of its tasks could start now if there were threads. */
    long countStartable() {
        if (!mayStart()) {
            return 0;
        }
        long count = Math.min(limit - running, queue.countStartable());
        synchronized (lock) {
            return rate.isOn() ? Math.min(count, rate.available(System.nanoTime())) : count;
        }
    }

    /** Sees to it that a task just queued is noticed. Returns whether the caller is to signal a worker. */
    public boolean signal(boolean mayRunUserCode) {
        return groups.signal(this, mayRunUserCode);
    }

    /** For a change that may let any number of tasks start, and any submitter in. Runs no user code. */
    void wakeAll() {
        if (isInUse() && signal(false)) {
            groups.idle.signalWithoutUserCode();
        }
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
        if (rateAlarm != null && !queue.holdsTasks() && !hasRoomWaiters()) {
            renewRate();
        }
    }

    /** Takes the next task of a priority, with its permit; with -1, of whichever is due. Null if none may start. */
    @Nullable
    Permit startNext(int priority) {
        return exchange(null, true, priority);
    }

    /** Gives a permit back, from a thread that will not look for the group's next task itself. */
    public void release(Permit permit) {
        exchange(permit, false, -1);
        if (isInUse() && signal(false)) {
            groups.idle.signalWithoutUserCode();
        }
        groups.permitEnded(this);
    }

    /** Gives one permit back and takes the next task, either or both, in one step. */
    @Nullable
    Permit exchange(@Nullable Permit ended, boolean takeNext, int priority) {
        Permit next = null;
        long rateWait = 0;
        synchronized (lock) {
            if (ended != null) {
                unlink(ended);
            }
            if (takeNext && mayStart() && !context.runState.isHalted()) {
                rateWait = nanosUntilRateAllows();
                next = rateWait == 0 ? take(priority) : null;
            }
        }
        if (rateWait > 0 && queue.isReady()) {
            awaitRate(rateWait);
        }
        if (ended != null && next == null) {
            offerRoom();
        }
        return next;
    }

    private @Nullable Permit take(int priority) {
        try {
            Permit permit = new Permit(this);
            if (queue.take(priority < 0 ? queue.nextPriority() : priority, permit)) {
                link(permit);
                return permit;
            }
        } catch (OutOfMemoryError exhausted) { // No task has left the queue, and the supervisor tries again.
        }
        return null;
    }

    /** Gives the holder of a permit its next task, if no lock is needed for that. */
    boolean takePlain(Permit permit) {
        Object entry = plain
                        && !paused
                        && running <= limit
                        && permit.lender == null
                        && permit.tenant == null
                        && permit.borrower == null
                        && !permit.isKept()
                ? queue.pollPlain()
                : null;
        if (entry != null) {
            permit.endTask();
            permit.setEntry(entry);
            permit.priority = Priority.NORMAL;
        }
        return entry != null;
    }

    /**
     * Takes a permit for a job that is to run out of turn, or without being queued. If none is free, that of the lender will
     * do, who must not go on until the job has ended. The caller takes the job out of the queue.
     */
    public @Nullable Permit claim(GroupJob<?> job, @Nullable Permit lender) {
        long rateWait;
        synchronized (lock) {
            if (!couldStartOutOfTurn(job, lender)) {
                return null;
            }
            rateWait = nanosUntilRateAllows();
            if (rateWait == 0) {
                Permit permit = new Permit(this);
                permit.priority = job.level.priority;
                permit.setEntry(job);
                if (job.tenant != null) {
                    permit.tenant = queue.tenantOf(job.tenant);
                    queue.tenants.started(permit.tenant);
                    queue.publish();
                }
                if (lender != null && canLend(lender)) {
                    permit.lender = lender;
                    lender.borrower = permit;
                }
                link(permit);
                return permit;
            }
        }
        awaitRate(rateWait);
        return null;
    }

    boolean couldStartOutOfTurn(GroupJob<?> job, @Nullable Permit lender) {
        synchronized (lock) {
            boolean lends = lender != null && canLend(lender);
            if (isHeldBack() || context.runState.isHalted() || (running >= limit && !lends)) {
                return false;
            }
            if (job.tenant == null) {
                return true;
            }
            TenantQueues.Tenant tenant = queue.tenantOf(job.tenant);
            boolean allowed = queue.tenants.mayStart(tenant) || (lends && requireNonNull(lender).tenant == tenant);
            queue.tenants.update(tenant);
            return allowed;
        }
    }

    private boolean canLend(Permit lender) {
        return lender.group == this && lender.borrower == null && lender.thread() != null;
    }

    private long nanosUntilRateAllows() {
        if (!rate.isOn()) {
            return 0;
        }
        long now = System.nanoTime();
        if (rate.available(now) == 0) {
            return rate.nanosUntilNext(now);
        }
        rate.makeRoom();
        return 0;
    }

    private void link(Permit permit) {
        if (rate.isOn()) {
            rate.reserve();
            permit.hasReservedStart = true;
        }
        if (permit.entry() instanceof GroupJob<?> job) {
            queue.untrack(job);
        }
        permit.next = newest;
        if (newest != null) {
            newest.previous = permit;
        } else {
            oldest = permit;
        }
        newest = permit;
        count(1, permit.lender == null ? 1 : 0);
        peak = Math.max(peak, permits);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    private void count(int all, int againstLimit) {
        permits += all;
        running += againstLimit;
    }

    /** Called on the permit's thread, just before its task. */
    void starting(Permit permit) {
        if (permit.hasReservedStart) {
            synchronized (lock) {
                permit.hasReservedStart = false;
                permit.startedAt = System.nanoTime();
                rate.started(permit.startedAt);
            }
        } else if (!plain || virtual) {
            permit.startedAt = System.nanoTime();
        }
    }

    private void unlink(Permit permit) {
        if (permit.hasReservedStart) {
            rate.cancelReservation();
        }
        if (adaptive != null && permit.startedAt != 0) {
            adaptive.taskEnded(
                    permit.startedAt,
                    System.nanoTime(),
                    permit.hasFailed(),
                    running,
                    queue.isReady() || hasRoomWaiters());
            limit = adaptive.limit();
        }
        if (permit.tenant != null) {
            queue.tenants.ended(permit.tenant);
            queue.publish();
        }
        if (permit.previous == null) {
            newest = permit.next;
        } else {
            permit.previous.next = permit.next;
        }
        if (permit.next != null) {
            permit.next.previous = permit.previous;
        } else {
            oldest = permit.previous;
        }
        permit.previous = null;
        permit.next = null;
        permit.setEntry(null);
        loans.permitEnded(permit);
        // A borrower that outlives its lender takes the lender's place.
        Permit borrower = permit.borrower;
        if (borrower != null) {
            borrower.lender = permit.lender;
        }
        if (permit.lender != null) {
            permit.lender.borrower = borrower;
        }
        count(-1, permit.lender == null && borrower == null ? -1 : 0);
    }

    private void awaitRate(long nanos) {
        Alarm alarm = new Alarm() {
            @Override
            public boolean isTask() {
                return false;
            }

            @Override
            public void fire() {
                renewRate();
            }
        };
        synchronized (lock) {
            if (rateAlarm != null) {
                return;
            }
            rateAlarm = alarm;
        }
        try {
            groups.alarms().add(alarm, groups.alarms().now() + nanos);
        } catch (OutOfMemoryError noThread) {
            rateAlarm = null; // The supervisor keeps trying.
        }
    }

    /** Has the rate asked again. An alarm that stayed set would keep the JVM alive. */
    private void renewRate() {
        Alarm alarm;
        synchronized (lock) {
            alarm = rateAlarm;
            rateAlarm = null;
        }
        if (alarm != null) {
            groups.alarms().remove(alarm);
        }
        wakeAll();
    }

    /** The permits in use, newest first, and at most so many. */
    public List<Permit> permits(int most) {
        synchronized (lock) {
            return Stream.iterate(newest, Objects::nonNull, permit -> permit.next)
                    .limit(most)
                    .toList();
        }
    }

    /** The permits that have been out the longest, oldest first, and at most so many. */
    public List<Permit> oldestPermits(int most) {
        synchronized (lock) {
            return Stream.iterate(oldest, Objects::nonNull, permit -> permit.previous)
                    .limit(most)
                    .toList();
        }
    }

    public int countPermits() {
        return permits;
    }

    public int peakPermits() {
        synchronized (lock) {
            return peak;
        }
    }

    public int countTenants() {
        synchronized (lock) {
            if (queue.usesTenants()) {
                queue.sort();
            }
            return queue.tenants.countTenants();
        }
    }

    /** The tenant with the most waiting tasks, and how many. It goes through all of them. */
    public Optional<Map.Entry<Object, Integer>> largestTenant() {
        synchronized (lock) {
            return queue.tenants
                    .tenants()
                    .filter(tenant -> tenant.id != null)
                    .max(Comparator.comparingInt(TenantQueues.Tenant::waiting))
                    .map(tenant -> Map.entry(requireNonNull(tenant.id), tenant.waiting()));
        }
    }

    /** Gives a bare task a job, so that it can end in some other way than by running. */
    Job<?> asJob(Priority priority, Object entry) {
        return entry instanceof Job<?> job
                ? job
                : bareOrigins.apply(this, priority).newDetachedJob(Tasks.handBack(entry, false), null);
    }

    /** Runs a task that has no job, and counts and reports how it ends. */
    void runBare(Runnable task, Permit permit) {
        try {
            task.run();
            counters.count(Outcome.COMPLETED);
        } catch (Throwable failure) {
            permit.noteFailure();
            counters.count(Outcome.FAILED);
            Origin origin = bareOrigins.apply(this, permit.priority);
            RecentFailures.Way thrown = origin.recentFailures().thrown;
            if (thrown.count()) {
                thrown.describe(origin.nameOf(task), failure);
            }
            context.failures.report(origin.describe(origin.nameOf(task)), TaskFailure.Kind.THROWN, failure);
        }
    }

    /** Cancels the tasks that wait in its queue, and the given ones that wait for a key. Returns how many. */
    public int cancelWaiting(List<Job<?>> behindKeys) {
        List<Job<?>> jobs = new ArrayList<>();
        context.runState.hold();
        try {
            queue.takeIf(Group::mayBeCancelled, (priority, entry) -> jobs.add(asJob(priority, entry)));
            behindKeys.stream().filter(Group::mayBeCancelled).forEach(jobs::add);
            int cancelled = 0;
            // Newest first, or each would pass its key on to a task that is about to be cancelled.
            for (int i = jobs.size() - 1; i >= 0; i--) {
                Object work = jobs.get(i).work;
                if (jobs.get(i)
                        .endIfUnstarted(
                                Outcome.CANCELLED, new PoolCancellation("Its group's waiting tasks were cancelled"))) {
                    Tasks.cancelIfFuture(context.name, work);
                    cancelled++;
                }
            }
            return cancelled;
        } finally {
            context.runState.release();
        }
    }

    /** Cancels the oldest waiting submission of a bare task. Returns whether there was one. */
    @SuppressWarnings("ReferenceEquality")
    public boolean cancelBare(Priority priority, Runnable task) {
        AtomicBoolean found = new AtomicBoolean();
        List<Job<?>> jobs = new ArrayList<>();
        context.runState.hold();
        try {
            queue.takeIf(
                    queue.level(priority),
                    entry -> entry == task && !found.getAndSet(true),
                    (unused, entry) -> jobs.add(asJob(priority, entry)));
            boolean cancelled = !jobs.isEmpty()
                    && jobs.get(0).endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("The task was cancelled"));
            if (cancelled) {
                Tasks.cancelIfFuture(context.name, task);
            }
            return cancelled;
        } finally {
            context.runState.release();
        }
    }

    private static boolean mayBeCancelled(Object entry) {
        if (entry instanceof RichJob<?> job) {
            return !Tasks.hidesItsFuture(job.work) && !job.isPeriodicRun();
        }
        return !Tasks.hidesItsFuture(entry instanceof TenantTask task ? task.userTask() : entry);
    }
}
