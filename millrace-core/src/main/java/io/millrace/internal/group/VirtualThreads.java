package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import io.millrace.internal.events.InheritingContext;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.limit.FairShares;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Alarm;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.SharedTimer;
import io.millrace.internal.support.StackGuard;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs the tasks of groups that have chosen virtual threads. Whoever makes a task able to start, starts its thread: a
 * submitter, the timer thread, or a task that has just ended. No worker takes part.
 */
final class VirtualThreads {
    /** How long after the last task the JVM may still be kept alive. */
    private static final long KEEP_ALIVE_NANOS = 100_000_000;

    /** How often the shared timer keeps the JVM alive before the pool starts a timer thread for that. */
    private static final int SHARED_TURNS = 10;

    private static final int PICKS_PER_AGED_TASK = 4;

    /** A miss is a race with another thread, which dispatches too, or a halted pool. */
    private static final int MOST_MISSES = 2;

    /** Until the JIT has compiled them, the frames that start a thread are several times as large. */
    private static final int COLD_STARTS = 100_000;

    /** Races do no harm. */
    private static int coldStartsLeft = COLD_STARTS;

    final ActiveGroups active;

    private final Groups groups;
    private final PoolContext context;
    private final AtomicBoolean keepingAlive = new AtomicBoolean();

    private final SharedTimer.Entry sharedKeepAlive;

    private int picks;

    /** Races do no harm. */
    private int sharedTurnsLeft = SHARED_TURNS;

    /** The latest start that was cut short, as by a full stack. Written under this object's lock. */
    private volatile @Nullable Start abandoned;

    /** Virtual threads are daemons. A timer thread is not, unless the pool is, and it lasts while an alarm is set. */
    private final Alarm keepAlive = new Alarm() {
        @Override
        public void fire() {
            renewKeepAlive();
            if (abandoned != null) {
                groups.wakeups.supervise();
            }
        }
    };

    /** The body of a task's thread. A thread whose {@code start()} threw may run all the same, so it must claim the task. */
    @SuppressWarnings("serial")
    private final class Start extends AtomicBoolean implements Runnable {
        final Permit permit;

        // The submitter's own, until it has abandoned this.
        boolean accepted;

        @Nullable
        Start earlier;

        Start(Permit permit) {
            this.permit = permit;
        }

        boolean claim() {
            return compareAndSet(false, true);
        }

        @Override
        public void run() {
            if (claim()) {
                runTask(permit);
            }
        }
    }

    VirtualThreads(Groups groups, FairShares.Share ungrouped) {
        this.groups = groups;
        context = groups.context;
        active = new ActiveGroups(ungrouped, inUse -> {});
        sharedKeepAlive = new SharedTimer.Entry(context.threads, context.threads.isDaemon()) {
            @Override
            protected void fire() {
                renewKeepAlive();
                // Left to the pool's own timer: waking the supervisor, which can block, and moving a shutdown on.
                if (abandoned != null || (!keepingAlive.get() && !context.runState.isRunning())) {
                    groups.alarms().add(keepAlive, groups.alarms().now());
                }
            }
        };
    }

    /** For a pool that has terminated. */
    void close() {
        sharedKeepAlive.close();
    }

    /** Starts all of the group's tasks that may start, and under a limit for the whole pool, any group's. */
    void dispatch(Group group) {
        watch(group);
        if (!(isLimitShared() ? hasRoom() && active.hasStartableBesides(null) : group.hasStartable())
                || !hasHeadroom()) {
            return;
        }
        if (isLimitShared()) {
            for (Permit permit = nextUnderSharedLimit(); permit != null; permit = nextUnderSharedLimit()) {
                start(permit);
            }
            return;
        }
        for (int misses = 0; misses < MOST_MISSES && group.hasStartable(); ) {
            Permit permit = group.startNext(-1);
            if (permit == null) {
                misses++;
            } else {
                misses = 0;
                start(permit);
            }
        }
    }

    /** Whether a task may be taken from a queue, from where an overflow would lose it. If not, the supervisor starts it. */
    private static boolean hasHeadroom() {
        try {
            StackGuard.requireHeadroom();
            return true;
        } catch (StackOverflowError overflow) {
            return false; // Not thrown, since the caller may be in the middle of a protocol of its own.
        }
    }

    /** Starts a task without queueing it, if nothing waits and a permit is free. It takes no lock. */
    boolean startUnqueued(Group group, Object entry, @Nullable GroupJob<?> job, Priority priority) {
        if (isLimitShared() || context.runState.isHalted() || !group.needsNoQueue()) {
            return false;
        }
        if (!isWatched(group)) {
            StackGuard.requireHeadroom(); // No alarm is set that would find an abandoned start.
        }
        Permit permit = new Permit(group);
        permit.priority = priority;
        permit.setEntry(entry, job);
        Start start = new Start(permit);
        try {
            if (!group.permits.tryTake(permit, group.limit())) {
                return false;
            }
            // A shutdown changes the state and then counts the permits.
            if (context.runState.accepts(false)) {
                group.counters.startedUnqueued.addAndGet(1);
                start.accepted = true;
                Thread thread = threadFor(permit, start);
                permit.setThread(thread);
                requireHeadroomForTheScheduler();
                thread.start();
            } else {
                StackGuard.requireHeadroom();
            }
        } catch (RuntimeException | Error failure) {
            synchronized (this) {
                try {
                    start.earlier = abandoned; // With no call, since the stack may have overflowed.
                } catch (StackOverflowError onLocking) { // See StackGuard.
                    start.earlier = abandoned;
                }
                abandoned = start;
            }
            coldStartsLeft = COLD_STARTS; // The JIT discards code that did not expect to throw.
            groups.wakeups.supervise(); // If this overflows too, the keep-alive alarm calls it.
            throw failure;
        }
        if (!start.accepted) {
            group.release(permit);
            return false;
        }
        watch(group);
        return true;
    }

    /** An overflow in the JDK's scheduler can cost it a wake-up, a lock or a carrier, for every virtual thread of the JVM. */
    private static void requireHeadroomForTheScheduler() {
        if (coldStartsLeft > 0) {
            coldStartsLeft--;
            StackGuard.requireHeadroom();
        } else {
            StackGuard.requireLittleHeadroom();
        }
    }

    /** For the supervisor: takes back the tasks whose submission threw, unless they have begun. */
    void undoAbandonedStarts() {
        for (Start start = takeAbandoned(); start != null; start = takeAbandoned()) {
            Permit permit = start.permit;
            if (permit.block != null && start.claim()) {
                permit.group.counters.startedUnqueued.addAndGet(start.accepted ? -1 : 0);
                permit.setThread(null);
                permit.group.release(permit);
            }
        }
    }

    private @Nullable Start takeAbandoned() {
        if (abandoned == null) {
            return null;
        }
        synchronized (this) {
            Start latest = requireNonNull(abandoned);
            abandoned = latest.earlier;
            return latest;
        }
    }

    private boolean isLimitShared() {
        return groups.hasDeclared() && GroupSettings.hasVirtualLimit(context.settings());
    }

    /** Whether the pool's own limit lets one more task start. */
    boolean hasRoom() {
        if (!isLimitShared()) {
            return true;
        }
        int running = 0;
        for (Group group : active.listed()) {
            running += group.countThreads();
        }
        return running < context.settings().config.maxThreads();
    }

    /** For the supervisor: the tasks that fill the pool's own limit may be waiting for ones that it holds back. */
    void lendIfFull() {
        if (!hasRoom()) {
            for (Group group : active.listed()) {
                group.permits(PermitLoans.MOST_HOLDERS).forEach(group.loans::lendIfNeeded);
            }
        }
    }

    private synchronized @Nullable Permit nextUnderSharedLimit() {
        Permit permit = null;
        while (permit == null && hasRoom() && active.hasStartableBesides(null) && !context.runState.isHalted()) {
            int aged = ++picks % PICKS_PER_AGED_TASK == 0 ? picks / PICKS_PER_AGED_TASK % 2 + 1 : 0;
            permit = aged > 0 && active.hasAged(aged) ? active.next(null, aged, false) : null;
            for (int priority = 0; permit == null && priority < Priority.values().length; priority++) {
                permit = active.next(null, priority, false);
            }
            if (permit == null) {
                break;
            }
        }
        return permit;
    }

    /** With the heap full it waits, since the task has left its queue. */
    void start(Permit permit) {
        while (true) {
            try {
                Thread thread = threadFor(permit, new Start(permit));
                permit.setThread(thread);
                thread.start();
                return;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    private Thread threadFor(Permit permit, Start start) {
        GroupJob<?> job = permit.job();
        InheritingContext.Heir heir = job == null ? null : job.heir;
        if (job == null || heir == null) {
            return context.threads.newVirtual(start, false);
        }
        if (heir.claim(start)) {
            return heir.thread;
        }
        // The job was taken both in its turn and out of it. The thread that has inherited must be the one to run it.
        return context.threads.newVirtual(
                () -> {
                    for (int round = 0; job.isUnstarted() && heir.thread.getState() != Thread.State.TERMINATED; ) {
                        Spin.await(round++);
                    }
                    start.run();
                },
                false);
    }

    private void runTask(Permit permit) {
        try {
            // A stop sets its flag and then interrupts the threads that it finds.
            if (context.runState.isInterrupting()) {
                Thread.currentThread().interrupt();
            }
            if (context.runState.isPaused()) {
                context.runState.awaitResume();
            }
            Permit unused = permit.enter(); // After any pause, since a rate counts the start from here.
            GroupJob<?> job = permit.job();
            if (job != null) {
                job.runOnOwnThread();
            } else {
                permit.group.bareTasks.run((Runnable) requireNonNull(permit.entry()), permit, null);
            }
        } catch (Throwable failure) {
            Log.write(Level.ERROR, context.name, "could not record the end of a task", failure);
        } finally {
            active.endCharge(permit);
            if (!permit.exit(null)) {
                groups.dispatcher.permitEnded(permit.group);
            } else if (!passOn(permit)) {
                permit.group.release(permit);
            }
        }
    }

    /** Starts the group's next task under the same permit, which spares the group's lock while tasks wait for the limit. */
    private boolean passOn(Permit permit) {
        Group group = permit.group;
        if (!group.queue.holdsTasks() || isLimitShared() || context.runState.isHalted() || !group.takeNext(permit)) {
            return false;
        }

        boolean ofTenant = permit.tenant != null;
        start(permit);
        if (ofTenant) {
            dispatch(group);
        }
        return true;
    }

    private boolean isWatched(Group group) {
        return group.listed && keepingAlive.get() && !groups.wakeups.isWatchdogAsleep();
    }

    /** For a group that has just been given a task. */
    private void watch(Group group) {
        if (!isWatched(group)) {
            StackGuard.requireHeadroom();
            active.list(group);
            keepJvmAlive();
            groups.wakeups.wakeWatchdog();
        }
    }

    /** While tasks run it leaves the renewal to no submitter, which may be a daemon and too slow. */
    private void renewKeepAlive() {
        active.prune();
        if (active.listed().length > 0) {
            setKeepAlive();
            return;
        }
        keepingAlive.set(false);
        if (active.listed().length > 0) {
            keepJvmAlive();
        }
    }

    private void keepJvmAlive() {
        if (!keepingAlive.get() && keepingAlive.compareAndSet(false, true)) {
            setKeepAlive();
        }
    }

    private void setKeepAlive() {
        boolean shared = sharedTurnsLeft > 0;
        if (shared) {
            sharedTurnsLeft--;
        }
        if ((shared || !setOwnAlarm()) && !sharedKeepAlive.set()) {
            keepingAlive.set(false);
        }
    }

    private boolean setOwnAlarm() {
        try {
            groups.alarms().add(keepAlive, groups.alarms().now() + KEEP_ALIVE_NANOS);
            return true;
        } catch (OutOfMemoryError noThread) {
            return false;
        }
    }
}
