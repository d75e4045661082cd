package io.millrace.internal.diagnosis;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskRejectedException.Reason;
import java.util.List;
import java.util.Map;

/**
 * A pool's figures at one time, in nanoseconds on any clock.
 *
 * @param finished the runs that have ended on a worker, in whatever way
 * @param queues by priority, highest first
 * @param atLocks the busy workers that wait for a lock
 */
public record Sample(
        long at, PoolStats stats, long finished, List<Queue> queues, Map<Reason, Long> refusals, int atLocks) {

    /**
     * One priority's shared queue.
     *
     * @param taken the tasks that have ever left it
     * @param behindKeys the tasks that wait for an earlier one of their key
     * @param waitingSubmitters the threads that wait for room
     */
    public record Queue(long taken, long behindKeys, int waitingSubmitters, long oldestWaitNanos) {}

    Queue queue(Priority priority) {
        return queues.get(priority.ordinal());
    }

    long behindKeys() {
        return queues.stream().mapToLong(Queue::behindKeys).sum();
    }

    int waitingSubmitters() {
        return queues.stream().mapToInt(Queue::waitingSubmitters).sum();
    }

    int computing() {
        return stats.busyThreads() - stats.blockedThreads();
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
