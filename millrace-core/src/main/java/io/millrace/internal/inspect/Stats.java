package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.internal.evidence.Text;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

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
        long threadStartFailures,
        Map<String, PoolStats> groups)
        implements PoolStats {
    private static final int GROUPS_SHOWN = 10;

    @Override
    public long queued() {
        long sum = 0;
        for (long queued : queuedByPriority) {
            sum += queued;
        }
        return sum;
    }

    @Override
    public long queued(Priority priority) {
        return queuedByPriority.get(priority.ordinal());
    }

    @Override
    public PoolStats minus(PoolStats earlier) {
        Map<String, PoolStats> groupsSince = new LinkedHashMap<>(groups);
        earlier.groups()
                .forEach((name, before) -> groupsSince.computeIfPresent(name, (same, now) -> now.minus(before)));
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
                threadStartFailures - earlier.threadStartFailures(),
                Collections.unmodifiableMap(groupsSince));
    }

    @Override
    public String toString() {
        return "threads " + threads() + " (busy " + busyThreads() + ", peak " + peakThreads() + "), queued " + queued()
                + ", accepted " + accepted + ", completed " + completed() + ", failed " + failed() + ", rejected "
                + rejected
                + ifAny("cancelled", cancelled()) + ifAny("expired", expired()) + ifAny("shed", shed())
                + ifAny("dropped", dropped()) + ifAny("handed back", handedBack()) + ifAny("timers", pendingTimers())
                + ifAny("steals", steals) + describeGroups();
    }

    private String describeGroups() {
        return groups.entrySet().stream()
                        .limit(GROUPS_SHOWN)
                        .map(group -> "; group " + Text.quote(group.getKey()) + ": busy "
                                + group.getValue().busyThreads() + ", queued "
                                + group.getValue().queued()
                                + ", completed " + group.getValue().completed()
                                + ifAny("failed", group.getValue().failed())
                                + ifAny("rejected", group.getValue().rejected()))
                        .collect(Collectors.joining())
                + (groups.size() > GROUPS_SHOWN ? "; " + (groups.size() - GROUPS_SHOWN) + " more groups" : "");
    }

    private static String ifAny(String label, long count) {
        return count == 0 ? "" : ", " + label + " " + count;
    }
}
