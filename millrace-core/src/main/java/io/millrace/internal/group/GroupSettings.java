package io.millrace.internal.group;

import io.millrace.GroupConfig;
import io.millrace.Overflow;
import io.millrace.PoolConfig;
import io.millrace.internal.support.LiveSettings;

/** A group's settings together with what it takes from its pool's. Replaced whole, so a change applies in one step. */
public final class GroupSettings {

    public final GroupConfig config;
    public final long capacity;
    public final Overflow whenFull;

    /** Whether every task needs a job, so that it can be evicted from the middle of the queue. */
    public final boolean evicting;

    /** Whether its tasks get workers up to its limit with no decision from the sizing. */
    final boolean outsideSizing;

    /** The limit, or the highest that it may be. */
    final int limit;

    /** Whether the limit is not the user's, and so leaves out open stages. */
    final boolean limitsThreadsOnly;

    GroupSettings(GroupConfig config, LiveSettings pool, boolean virtual, boolean declared) {
        this.config = config;
        capacity = config.queueCapacity().isPresent() ? config.queueCapacity().getAsInt() : pool.capacity;
        whenFull = config.whenFull().orElse(pool.config.whenFull());
        evicting = whenFull.kind() == Overflow.Kind.DISCARD_OLDEST;
        outsideSizing = !virtual && config.limit().isPresent() && pool.maxThreads > pool.minThreads;
        int ofVirtual = hasVirtualLimit(pool) && !declared ? pool.sizedThreads : PoolConfig.MOST_VIRTUAL_THREADS;
        int ofWorkers = declared && !pool.config.maxThreadsChosen() ? pool.sizedThreads : Group.ANY_WORKERS;
        limit = config.limit().orElse(virtual ? ofVirtual : ofWorkers);
        limitsThreadsOnly = !virtual && config.limit().isEmpty();
    }

    /** Whether the pool as a whole has a limit on its virtual threads. */
    static boolean hasVirtualLimit(LiveSettings pool) {
        return pool.config.virtualThreads() && pool.config.maxThreadsChosen();
    }
}
