package io.millrace.internal.evidence;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskRejectedException.Reason;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a pool or of one of its workloads at one time, in nanoseconds on any clock. Counters run from the
 * pool's start.
 *
 * @param finished the runs that have ended, in whatever way
 * @param queues by priority, highest first
 */
public record Sample(
        long at,
        PoolStats stats,
        long finished,
        List<Queue> queues,
        Map<Reason, Long> refusals,
        Workers workers,
        Failures failures,
        Timers timers,
        Supply supply) {
    /**
     * What stands between the waiting tasks and a thread.
     *
     * @param limit the group's limit now
     * @param tenants those with a task that waits or runs
     */
    public record Supply(Holdup holdup, int limit, int tenants, PoolThreads pool) {}

    /**
     * The threads that all of a pool's workloads share.
     *
     * @param live those that count against its maximum
     * @param busy those of them that are in a task
     * @param computing all that want a CPU, a group's own virtual threads included
     */
    public record PoolThreads(int max, int live, int busy, int computing) {}

    /**
     * One priority's waiting tasks.
     *
     * @param fromOutside the tasks that threads other than its workers have put straight in its shared queue
     * @param taken the tasks that have ever left its shared queues
     * @param behindKeys the tasks that wait for an earlier one of their key
     * @param waitingSubmitters the threads that wait for room
     */
    public record Queue(long fromOutside, long taken, long behindKeys, int waitingSubmitters, long oldestWaitNanos) {
        public static Queue sum(List<Queue> queues) {
            Queue sum = new Queue(0, 0, 0, 0, 0);
            for (Queue queue : queues) {
                sum = sum.plus(queue);
            }
            return sum;
        }

        public Queue plus(Queue other) {
            return new Queue(
                    fromOutside + other.fromOutside,
                    taken + other.taken,
                    behindKeys + other.behindKeys,
                    waitingSubmitters + other.waitingSubmitters,
                    Math.max(oldestWaitNanos, other.oldestWaitNanos));
        }
    }

    /**
     * What the busy workers wait for, from a {@link RunTracker}.
     *
     * @param seen those that were looked at, which of many virtual threads are the longest-running
     * @param atLocks those that wait for a lock
     * @param mayBorrow those that wait in a way that a semaphore or a connection pool could make them
     * @param blockedRuns the runs that were seen blocked, and have ended
     * @param blockedNanos an estimate of how long those were blocked in all
     */
    public record Workers(int seen, int atLocks, int mayBorrow, long blockedRuns, long blockedNanos) {}

    /** The tasks that threw, that timed out as they ran, and that timed out before they started. */
    public record Failures(Count thrown, Count timedOut, Count expired) {}

    /** How often something has happened, and one of the latest cases. */
    public record Count(long total, @Nullable FailedTask example) {}

    /**
     * The timers.
     *
     * @param left those that have come due or were cancelled
     * @param oldestWaitNanos the longest that a due one has waited for a worker
     * @param overrun the fixed-rate task that is furthest behind its schedule
     */
    public record Timers(
            long left, long oldestWaitNanos, @Nullable Overrun overrun) {}

    /** A fixed-rate task whose next run was already overdue when its last one ended. */
    public record Overrun(String task, long periodNanos, long behindNanos) {}

    public Queue queue(Priority priority) {
        return queues.get(priority.ordinal());
    }

    public Holdup holdup() {
        return supply.holdup();
    }

    public long behindKeys() {
        return Queue.sum(queues).behindKeys();
    }

    public int waitingSubmitters() {
        return Queue.sum(queues).waitingSubmitters();
    }

    public int computing() {
        return stats.busyThreads() - stats.blockedThreads();
    }

    /** The tasks that have joined a queue, other than by a timer. */
    public long arrived() {
        return stats.accepted() - stats.pendingTimers() - timers.left();
    }

    /** Whether a task waits to start, or a submitter waits for room. */
    public boolean workWaits() {
        return stats.queued() > 0 || waitingSubmitters() > 0;
    }

    /** Whether no task has ended or been turned away since the earlier sample. */
    public boolean showsNothingSince(Sample earlier) {
        return finished == earlier.finished
                && stats.rejected() == earlier.stats.rejected()
                && stats.dropped() == earlier.stats.dropped();
    }
}
