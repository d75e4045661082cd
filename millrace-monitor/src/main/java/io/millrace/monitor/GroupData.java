package io.millrace.monitor;

import java.util.Map;

/**
 * A group's settings and figures, for a client that reads all the groups of a pool in one call. They mean what the
 * attributes of {@link TaskGroupMXBean} do, where -1 stands for no limit.
 *
 * @param adaptive whether the limit changes by itself
 * @param virtualThreads whether its tasks run on virtual threads
 * @param settings those that are set, in the words that {@link TaskGroupMXBean#reconfigure} takes
 */
public record GroupData(
        String name,
        boolean paused,
        int running,
        int limit,
        boolean adaptive,
        int limitPerTenant,
        int activeTenants,
        String rate,
        int weight,
        int queueCapacity,
        boolean virtualThreads,
        Map<String, String> settings,
        StatsData stats,
        Latency latency) {}
