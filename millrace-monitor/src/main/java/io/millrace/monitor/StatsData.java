package io.millrace.monitor;

import io.millrace.PoolStats;
import io.millrace.Priority;

/**
 * {@link PoolStats} in a form that JMX can carry.
 *
 * @param timedTasks how many tasks {@code totalWaitNanos} covers; an estimate once tasks have been sampled
 * @param totalWaitNanos the sum of their waits, so that two readings give the mean between them; it may wrap round
 */
public record StatsData(
        int threads,
        int busyThreads,
        int blockedThreads,
        int peakThreads,
        long queuedHigh,
        long queuedNormal,
        long queuedLow,
        long oldestWaitNanos,
        long pendingTimers,
        long accepted,
        long rejected,
        long completed,
        long failed,
        long cancelled,
        long expired,
        long shed,
        long dropped,
        long handedBack,
        long ranInCaller,
        long steals,
        long threadsStarted,
        long threadStartFailures,
        long timedTasks,
        long totalWaitNanos) {

    static StatsData of(PoolStats stats, Latencies.Totals totals) {
        return new StatsData(
                stats.threads(),
                stats.busyThreads(),
                stats.blockedThreads(),
                stats.peakThreads(),
                stats.queued(Priority.HIGH),
                stats.queued(Priority.NORMAL),
                stats.queued(Priority.LOW),
                stats.oldestWait().toNanos(),
                stats.pendingTimers(),
                stats.accepted(),
                stats.rejected(),
                stats.completed(),
                stats.failed(),
                stats.cancelled(),
                stats.expired(),
                stats.shed(),
                stats.dropped(),
                stats.handedBack(),
                stats.ranInCaller(),
                stats.steals(),
                stats.threadsStarted(),
                stats.threadStartFailures(),
                totals.tasks(),
                totals.waitNanos());
    }
}
