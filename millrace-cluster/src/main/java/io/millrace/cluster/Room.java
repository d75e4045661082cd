package io.millrace.cluster;

import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import io.millrace.PoolStats;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a node can tell of the place where a handler runs. A pool or a group says whether it is paused or full, and a view
 * of either says nothing. Any thread may call any method.
 */
final class Room {
    private final @Nullable TaskGroup group;

    /** Null for a view, and for a group of a pool that is not the node's. */
    private final @Nullable TaskPool pool;

    Room(Submitter place, TaskPool nodePool) {
        group = place instanceof TaskGroup own ? own : null;
        if (place instanceof TaskPool own) {
            pool = own;
        } else {
            pool = group != null && nodePool.groups().contains(group) ? nodePool : null;
        }
    }

    boolean isPaused() {
        return (group != null && group.isPaused()) || (pool != null && pool.isPaused());
    }

    /** The most that can ever run at once. An adaptive limit rises only while tasks wait, so its top counts. */
    int limit() {
        return group == null ? Integer.MAX_VALUE : group.config().limit().orElse(Integer.MAX_VALUE);
    }

    /** How many starts the group's rate allows in a span, on average; at least one. */
    int startsIn(long nanos) {
        GroupConfig config = group == null ? null : group.config();
        if (config == null || config.rateStarts().isEmpty()) {
            return Integer.MAX_VALUE;
        }
        Duration period = config.ratePeriod().orElseThrow();
        return (int) Math.max(1, (double) config.rateStarts().getAsInt() * nanos / Check.nanos(period));
    }

    /** Whether a task would start at once, as far as can be told. */
    boolean isFree() {
        if (isPaused()) {
            return false;
        }
        if (group == null) {
            return pool != null && hasThread(pool);
        }
        return group.running() < group.currentLimit().orElse(Integer.MAX_VALUE)
                && group.stats().queued() == 0
                && (pool == null || group.config().virtualThreads() || hasThread(pool));
    }

    private static boolean hasThread(TaskPool pool) {
        PoolStats stats = pool.stats();
        PoolConfig config = pool.config();
        if (config.virtualThreads()) {
            return stats.queued() == 0 && (!config.maxThreadsChosen() || stats.busyThreads() < config.maxThreads());
        }
        return stats.idleThreads() > 0 || (stats.queued() == 0 && stats.threads() < config.maxThreads());
    }
}
