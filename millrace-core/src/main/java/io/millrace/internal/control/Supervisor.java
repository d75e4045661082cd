package io.millrace.internal.control;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.group.GroupUpkeep;
import io.millrace.internal.group.Groups;
import io.millrace.internal.join.DeadlockBreaker;
import io.millrace.internal.support.HelperThread;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.WorkerSet;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that looks after a pool while work waits with no free worker: it keeps the time, so that workers need no
 * clock. At each tick {@link Fairness} ages the queues, {@link Sizer} follows the load and {@link Shedding} sheds.
 *
 * <p>It sleeps, and later ends, when nothing waits. To sleep it clears {@code IdleWorkers.supervised} and then rechecks
 * the queues; a submitter queues its task and then reads that flag. So one of them sees the other.
 */
public final class Supervisor implements HelperThread.Duty {
    static final long TICK_NANOS = 1_000_000;

    private static final long SLOWEST_TICK_NANOS = 16_000_000;
    private static final long SHORT_TASK_NANOS = TICK_NANOS / 4;
    private static final long BRIEF_BACKLOG_NANOS = 50_000;
    private static final long LINGER_NANOS = 20_000_000;
    private static final long MIN_SLEEP_NANOS = 100_000_000;

    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Wakeups wakeups;
    private final DeadlockBreaker deadlockBreaker;
    private final GroupUpkeep groups;
    private final Fairness fairness;
    private final Sizer sizer;
    private final Shedding shedding;
    private final HelperThread thread;
    private volatile boolean inLongPause;
    private volatile boolean tasksAreShort;

    /** Whether it has been woken for something other than a backlog since its last tick began. */
    private volatile boolean tickWanted;

    private long lastLookedAt = System.nanoTime() - TICK_NANOS;

    public Supervisor(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Wakeups wakeups,
            DeadlockBreaker deadlockBreaker,
            Groups groups,
            Fairness fairness,
            Sizer sizer,
            Shedding shedding) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.wakeups = wakeups;
        this.deadlockBreaker = deadlockBreaker;
        this.groups = new GroupUpkeep(groups);
        this.fairness = fairness;
        this.sizer = sizer;
        this.shedding = shedding;
        thread = new HelperThread(context.name, "supervisor", context.threads, this);
    }

    /** Wakes or starts the supervisor, unless it is awake. Runs no user code. */
    public void ensureAwake() {
        if (!tickWanted) {
            tickWanted = true;
        }
        watchBacklog();
    }

    /** Like {@link #ensureAwake}, but it goes back to sleep with no tick if the workers soon take all that waits. */
    public void watchBacklog() {
        if (idle.isSupervised()) {
            return;
        }
        StackGuard.requireHeadroom();
        while (idle.setSupervised(true) && !thread.wake()) {
            idle.setSupervised(false);
            // With a worker, the next signal tries again. Without one, an accepted task would have nobody.
            if (workers.live() > 0 || !queues.hasWork() || context.runState.isStopped()) {
                return;
            }
            LockSupport.parkNanos(SLOWEST_TICK_NANOS);
        }
    }

    /** Cuts a long pause between ticks short. */
    public void tickNow() {
        if (inLongPause) {
            inLongPause = false;
            thread.unpark();
        }
    }

    /** For a HIGH task. If tasks are short, a running worker will reach it sooner than a spare thread could. */
    public void tickNowUnlessTasksAreShort() {
        if (!tasksAreShort) {
            tickNow();
        }
    }

    public void close() {
        thread.close();
    }

    @Override
    public void work() {
        if (!isFalseAlarm()) {
            try {
                tickWhileNeeded();
            } finally {
                fairness.reset();
                sizer.rest();
                shedding.reset();
            }
        }
    }

    @Override
    public void standDown() {
        idle.setSupervised(false);
        if (isNeeded()) {
            idle.setSupervised(true);
        }
    }

    @Override
    public boolean isWanted() {
        return idle.isSupervised();
    }

    @Override
    public long keepAliveNanos() {
        return Math.max(MIN_SLEEP_NANOS, context.settings().keepAliveNanos);
    }

    /** A small burst can outnumber the workers for a moment. The ticks that would follow cost more than its tasks. */
    private boolean isFalseAlarm() {
        // Staying on watch for a tick keeps frequent bursts from each waking this thread.
        if (System.nanoTime() - lastLookedAt < TICK_NANOS / 2) {
            pauseUnlessTickWanted(TICK_NANOS);
        }
        if (isNeeded()) {
            pauseUnlessTickWanted(BRIEF_BACKLOG_NANOS);
        }
        lastLookedAt = System.nanoTime();
        return !isNeeded();
    }

    private void pauseUnlessTickWanted(long nanos) {
        inLongPause = true;
        if (!tickWanted) {
            thread.park(nanos);
        }
        inLongPause = false;
    }

    private void tickWhileNeeded() {
        long neededAt = System.nanoTime();
        long pause = TICK_NANOS;
        long lastTickAt = neededAt;
        while (!thread.isClosed()) {
            tickWanted = false;
            long now = System.nanoTime();
            long finished = fairness.tick(now);
            groups.tick(now, finished > 0);
            long slowest = Math.min(shedding.tick(now), sizer.tick(now));
            idle.starter.retryMinimum();
            idle.signalIfWorkWaits();
            deadlockBreaker.breakIfCertain();
            if (context.runState.isPaused() || workers.startsAreFailing()) {
                wakeups.wakeWatchdog(); // Workers wake the watchdog, and this pool may have none running.
            }
            context.runState.advance();
            if (isNeeded()) {
                neededAt = now;
            } else if (now - neededAt > LINGER_NANOS) {
                return;
            }
            slowest = Math.min(slowest, Math.min(SLOWEST_TICK_NANOS, context.settings().agingNanos / 4));
            pause = Math.max(TICK_NANOS, Math.min(2 * pause, slowest));
            tasksAreShort = pause <= Sizer.WATCHFUL_TICK_NANOS && finished * SHORT_TASK_NANOS > now - lastTickAt;
            lastTickAt = now;
            inLongPause = pause > TICK_NANOS;
            if (inLongPause && sizer.hasUnseenUrgentWork()) {
                pause = TICK_NANOS;
            }
            thread.park(sizer.owesWorkers() ? 0 : pause);
            inLongPause = false;
        }
    }

    private boolean isNeeded() {
        return tickWanted
                || queues.hasWork()
                || queues.hasRoomWaiters()
                || sizer.needsTicks()
                || groups.needsTicks()
                || (context.settings().shedding && queues.hasBacklog())
                || (workers.count() < context.settings().minThreads && !context.runState.isStopped());
    }
}
