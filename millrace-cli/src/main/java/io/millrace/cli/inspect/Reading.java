package io.millrace.cli.inspect;

import com.google.gson.Gson;
import java.util.List;
import java.util.Objects;

/** What {@code top} reads of one pool at one time. The names are those of the monitor's bean. */
record Reading(
        String id,
        boolean paused,
        int maxThreads,
        Stats stats,
        Latency latency,
        List<Resize> resizes,
        List<Group> groups,
        Diagnosis diagnosis) {

    Reading {
        groups = Objects.requireNonNullElse(groups, List.of()); // An older monitor has none.
    }

    /** {@code limit} is -1 for none. */
    record Group(
            String name,
            boolean paused,
            int running,
            int limit,
            boolean adaptive,
            int activeTenants,
            Stats stats,
            Latency latency) {}

    record Stats(
            int threads,
            int busyThreads,
            int blockedThreads,
            long queuedHigh,
            long queuedNormal,
            long queuedLow,
            long oldestWaitNanos,
            long pendingTimers,
            long completed,
            long failed,
            long rejected,
            long timedTasks,
            long totalWaitNanos) {

        int running() {
            return busyThreads - blockedThreads;
        }

        int idle() {
            return Math.max(0, threads - busyThreads);
        }

        long queued() {
            return queuedHigh + queuedNormal + queuedLow;
        }
    }

    record Latency(long tasks, boolean sampled, Percentiles waiting, Percentiles running) {}

    record Percentiles(long p50Nanos, long p99Nanos, long maxNanos) {}

    record Resize(String time, int before, int after, String reason) {}

    record Diagnosis(String pool, String time, String state, List<Finding> findings) {}

    record Finding(String kind, String severity, String summary) {}

    static List<Reading> ofEachPool(Connection connection) {
        Gson gson = new Gson();
        return connection.read("Paused", "MaxThreads", "Stats", "Latency", "Resizes", "Groups").stream()
                .map(pool -> gson.fromJson(pool, Reading.class))
                .toList();
    }
}
