package io.millrace.internal.evidence;

import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * All that the rules are told of a pool, or of one of its <em>workloads</em>: the tasks of one group, or all those that
 * are in none.
 *
 * @param group null unless it is a group's workload
 * @param longestKey asked only if many tasks wait behind keys, since it goes through them all
 * @param largestTenant asked as seldom, for the same reason
 * @param deadSchedules the periodic tasks that a failure has ended
 */
public record PoolFacts(
        PoolConfig config,
        @Nullable GroupConfig group,
        Instant time,
        int cores,
        Thresholds times,
        Lifecycle lifecycle,
        History history,
        ThreadSource threads,
        Supplier<@Nullable KeyBacklog> longestKey,
        Supplier<@Nullable KeyBacklog> largestTenant,
        List<DeadSchedule> deadSchedules,
        Namesakes namesakes) {

    /**
     * The pool's state, with times in nanoseconds.
     *
     * @param sinceRefusedAfterShutdown {@link Long#MAX_VALUE} if that never happened
     */
    public record Lifecycle(PoolState state, boolean paused, long sinceShutdown, long sinceRefusedAfterShutdown) {}

    /** A key and how many tasks wait behind its first, or a tenant and how many of its tasks wait. */
    public record KeyBacklog(String key, long waiting) {}

    /** A periodic task's last run, and when that failed, on the samples' clock. */
    public record DeadSchedule(FailedTask failure, long periodNanos, long at) {}

    /**
     * The JVM's open pools whose names differ from this one's in numbers at most, itself included.
     *
     * @param idle those with no task or timer
     * @param sameName those of the idle ones that have exactly its name
     * @param builtOverNanos the time from the building of the first idle one to that of the last
     * @param builtAt the code that built the latest
     */
    public record Namesakes(
            int open,
            int idle,
            int sameName,
            long builtOverNanos,
            @Nullable StackTraceElement builtAt) {
        /** For a pool that has too few to matter. */
        public static final Namesakes FEW = new Namesakes(1, 0, 0, 0, null);
    }

    /** The name of its group; empty if it has none. */
    public String groupName() {
        return group == null ? "" : group.name();
    }

    /** The most threads that the pool may have. */
    public int maxThreads() {
        return now().supply().pool().max();
    }

    public boolean hasQueue() {
        return (group != null && group.queueCapacity().isPresent() ? group.queueCapacity() : config.queueCapacity())
                        .orElse(1)
                > 0;
    }

    /** What has most often held its tasks back of late. */
    public Holdup usualHoldup() {
        Map<Holdup, Integer> counts = new EnumMap<>(Holdup.class);
        history.recent(times.trend()).forEach(sample -> counts.merge(sample.holdup(), 1, Integer::sum));
        counts.remove(Holdup.NONE);
        return counts.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse(Holdup.THREAD);
    }

    public Sample now() {
        return history.now();
    }

    public PoolStats stats() {
        return now().stats();
    }

    public List<ThreadFacts> busyWorkers() {
        return threads.busyWorkers();
    }

    /** How much a counter has risen within the window. */
    public long lately(ToLongFunction<Sample> counter) {
        return history.rise(times.window(), counter);
    }

    public String inTheWindow() {
        return "in the last " + Text.time(times.window());
    }
}
