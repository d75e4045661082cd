package io.millrace.internal.diagnosis;

import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All that the rules are told of a pool.
 *
 * @param longestKey asked only if many tasks wait behind keys, since it goes through them all
 */
public record Situation(
        PoolConfig config,
        Instant time,
        int cores,
        Timescale times,
        Life life,
        History history,
        ThreadSource threads,
        Supplier<@Nullable KeyBacklog> longestKey) {

    /**
     * The pool's state, with times in nanoseconds.
     *
     * @param stalledFor how long work or a shutdown has waited with no run ending
     * @param sinceRefusedAfterShutdown {@link Long#MAX_VALUE} if that never happened
     */
    public record Life(
            PoolState state, boolean paused, long stalledFor, long sinceShutdown, long sinceRefusedAfterShutdown) {}

    /** A key, and how many tasks wait behind its first. */
    public record KeyBacklog(String key, long waiting) {}

    Sample now() {
        return history.now();
    }

    PoolStats stats() {
        return now().stats();
    }

    List<ThreadFacts> busyWorkers() {
        return threads.busyWorkers();
    }
}
