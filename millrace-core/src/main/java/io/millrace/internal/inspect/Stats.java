package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.Priority;
import java.time.Duration;
import java.util.List;

/** A snapshot of a pool's stats. */
record Stats(
        int threads,
        int busyThreads,
        int blockedThreads,
        int peakThreads,
        List<Long> queuedByPriority,
        Duration oldestWait,
        long pendingTimers,
        long rejected,
        long accepted,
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
        long threadStartFailures)
        implements PoolStats {
    @Override
    public long queued() {
        return queuedByPriority.stream().mapToLong(Long::longValue).sum();
    }

    @Override
    public long queued(Priority priority) {
        return queuedByPriority.get(priority.ordinal());
    }

    @Override
    public PoolStats minus(PoolStats earlier) {
        return new Stats(
                threads,
                busyThreads,
                blockedThreads,
                peakThreads,
                queuedByPriority,
                oldestWait,
                pendingTimers,
                rejected - earlier.rejected(),
                accepted - earlier.accepted(),
                completed - earlier.completed(),
                failed - earlier.failed(),
                cancelled - earlier.cancelled(),
                expired - earlier.expired(),
                shed - earlier.shed(),
                dropped - earlier.dropped(),
                handedBack - earlier.handedBack(),
                ranInCaller - earlier.ranInCaller(),
                steals - earlier.steals(),
                threadsStarted - earlier.threadsStarted(),
                threadStartFailures - earlier.threadStartFailures());
    }

    @Override
    public String toString() {
        return "threads " + threads() + " (busy " + busyThreads() + ", peak " + peakThreads() + "), queued " + queued()
                + ", accepted " + accepted + ", completed " + completed() + ", failed " + failed() + ", rejected "
                + rejected
                + ifAny("cancelled", cancelled()) + ifAny("expired", expired()) + ifAny("shed", shed())
                + ifAny("dropped", dropped()) + ifAny("handed back", handedBack()) + ifAny("timers", pendingTimers())
                + ifAny("steals", steals);
    }

    private static String ifAny(String label, long count) {
        return count == 0 ? "" : ", " + label + " " + count;
    }
}
