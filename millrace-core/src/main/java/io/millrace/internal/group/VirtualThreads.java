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
import io.millrace.internal.task.Job;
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

    private static final int PICKS_PER_AGED_TASK = 4;

    /** A miss is a race with another thread, which dispatches too, or a halted pool. */
    private static final int MOST_MISSES = 2;

    final ActiveGroups active;

    private final Groups groups;
    private final PoolContext context;
    private final AtomicBoolean keepingAlive = new AtomicBoolean();

    private int picks;

    /** Virtual threads are daemons. The timer thread is not, unless the pool is, and it lasts while an alarm is set. */
    private final Alarm keepAlive = new Alarm() {
        @Override
        public void fire() {
            keepingAlive.set(false);
            active.prune();
            if (active.listed().length > 0) {
                keepJvmAlive();
            }
        }
    };

    VirtualThreads(Groups groups, FairShares.Share ungrouped) {
        this.groups = groups;
        context = groups.context;
        active = new ActiveGroups(ungrouped, inUse -> {});
    }

    /** Starts all of the group's tasks that may start, and under a limit for the whole pool, any group's. */
    void dispatch(Group group) {
        keepJvmAlive();
        groups.wakeups.wakeWatchdog();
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

    /** Starts a task without queueing it, if nothing waits and a permit is free. It takes no lock. */
    boolean startUnqueued(Group group, Object entry, Priority priority) {
        Permit permit = isLimitShared() || context.runState.isHalted() ? null : group.startUnqueued(entry, priority);
        if (permit == null) {
            return false;
        }
        // A shutdown changes the state and then counts the permits.
        if (!context.runState.accepts(false)) {
            group.release(permit);
            return false;
        }
        group.counters.acceptedUnqueued.increment();
        start(permit);
        if (!group.listed) {
            active.list(group);
        }
        keepJvmAlive();
        groups.wakeups.wakeWatchdog();
        return true;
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
                Thread thread = threadFor(permit);
                permit.setThread(thread);
                thread.start();
                return;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause();
            }
        }
    }

    private Thread threadFor(Permit permit) {
        GroupJob<?> job = permit.entry() instanceof GroupJob<?> own ? own : null;
        InheritingContext.Heir heir = job == null ? null : job.heir;
        if (job == null || heir == null) {
            return context.threads.newVirtual(() -> run(permit), false);
        }
        if (heir.claim(() -> run(permit))) {
            return heir.thread;
        }
        // The job was taken both in its turn and out of it. The thread that has inherited must be the one to run it.
        return context.threads.newVirtual(
                () -> {
                    for (int round = 0; job.isUnstarted() && heir.thread.getState() != Thread.State.TERMINATED; ) {
                        Spin.await(round++);
                    }
                    run(permit);
                },
                false);
    }

    private void run(Permit permit) {
        Permit outer = permit.enter();
        try {
            // A stop sets its flag and then interrupts the threads that it finds.
            if (context.runState.isInterrupting()) {
                Thread.currentThread().interrupt();
            }
            if (context.runState.isPaused()) {
                context.runState.awaitResume();
            }
            if (permit.entry() instanceof Job<?> job) {
                job.runOnOwnThread();
            } else {
                permit.group.bareTasks.run((Runnable) requireNonNull(permit.entry()), permit, null);
            }
        } catch (Throwable failure) {
            Log.write(Level.ERROR, context.name, "could not record the end of a task", failure);
        } finally {
            active.endCharge(permit);
            if (!permit.exit(outer)) {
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

    private void keepJvmAlive() {
        if (!keepingAlive.get() && keepingAlive.compareAndSet(false, true)) {
            try {
                groups.alarms().add(keepAlive, groups.alarms().now() + KEEP_ALIVE_NANOS);
            } catch (OutOfMemoryError noThread) {
                keepingAlive.set(false);
            }
        }
    }
}
