package io.millrace.internal.engine;

import io.millrace.PoolStats;
import io.millrace.Priority;
import java.time.Duration;
import java.util.List;

/** A snapshot of a pool's stats. */
record Stats(
        Threads workers,
        Queues queues,
        Outcomes outcomes,
        long rejected,
        long accepted,
        long ranInCaller,
        long steals,
        long threadsStarted,
        long threadStartFailures)
        implements PoolStats {

    record Threads(int live, int busy, int blocked, int peak) {}

    record Queues(List<Long> byPriority, Duration oldestWait, long pendingTimers) {}

    record Outcomes(
            long completed, long failed, long cancelled, long expired, long shed, long dropped, long handedBack) {}

    @Override
    public int threads() {
        return workers.live();
    }

    @Override
    public int busyThreads() {
        return workers.busy();
    }

    @Override
    public int blockedThreads() {
        return workers.blocked();
    }

    @Override
    public int peakThreads() {
        return workers.peak();
    }

    @Override
    public long queued() {
        return queues.byPriority().stream().mapToLong(Long::longValue).sum();
    }

    @Override
    public Duration oldestWait() {
        return queues.oldestWait();
    }

    @Override
    public long pendingTimers() {
        return queues.pendingTimers();
    }

    @Override
    public long completed() {
        return outcomes.completed();
    }

    @Override
    public long failed() {
        return outcomes.failed();
    }

    @Override
    public long cancelled() {
        return outcomes.cancelled();
    }

    @Override
    public long expired() {
        return outcomes.expired();
    }

    @Override
    public long shed() {
        return outcomes.shed();
    }

    @Override
    public long dropped() {
        return outcomes.dropped();
    }

    @Override
    public long handedBack() {
        return outcomes.handedBack();
    }

    @Override
    public long queued(Priority priority) {
        return queues.byPriority().get(priority.ordinal());
    }

    @Override
    public PoolStats minus(PoolStats earlier) {
        Outcomes since = new Outcomes(
                completed() - earlier.completed(),
                failed() - earlier.failed(),
                cancelled() - earlier.cancelled(),
                expired() - earlier.expired(),
                shed() - earlier.shed(),
                dropped() - earlier.dropped(),
                handedBack() - earlier.handedBack());
        return new Stats(
                workers,
                queues,
                since,
                rejected - earlier.rejected(),
                accepted - earlier.accepted(),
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
