package io.millrace.internal.support;

import io.millrace.Overflow;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.internal.queue.Lane;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The settings that can change, in the form that the engine uses. It is immutable, so a change applies atomically. */
public final class LiveSettings {

    /** How far continuations, and the tasks of workers that cannot wait, may go beyond the capacity. */
    public static final long BEYOND_CAPACITY = 1 << 22;

    public static final int MAX_TIMERS = 1 << 24;

    private static final int MOST_WORKERS = 32_767;

    /** Longer than any wait, and small enough to add to a time. */
    public static final long FOREVER = Long.MAX_VALUE / 2;

    public final PoolConfig config;
    public final int minThreads;

    /** The most workers. Unless the user chose the maximum, the limits of the groups come on top of it. */
    public final int maxThreads;

    /** The most of them that the sizing may have, so that work with no limit cannot take the threads of groups with one. */
    public final int sizedThreads;

    /** The most workers there may be counting those added to run the subtasks that all the others wait for. */
    public final int rescueThreads;

    /** The workers that may run with no decision from the sizing: one a core, within the limits. */
    public final int baseThreads;

    public final long keepAliveNanos;
    public final long agingNanos;
    public final long capacity;

    /** Whether workers may hold tasks in their own deques, which makes the bound and the order approximate. */
    public final boolean buffered;

    /** Whether every task needs a {@code Job}, so that it can be evicted from the middle of a lane. */
    public final boolean evicting;

    /** Whether a worker may keep the user's Runnable in its deque as it is. */
    public final boolean buffersBareTasks;

    /** Whether the supervisor must stay awake for tasks that wait behind their key too, to shed them. */
    public final boolean shedding;

    /** Whether the sizing retires idle workers before their keep-alive, and so must be told of them. */
    public final boolean retiresEarly;

    /** @param groupLimits the sum of the limits of the groups that run on workers, with the pool's maximum for each that has none */
    public LiveSettings(PoolConfig config, int cores, long groupLimits) {
        this.config = config;
        minThreads = config.minThreads();
        sizedThreads = config.maxThreads();
        maxThreads =
                config.maxThreadsChosen() ? sizedThreads : (int) Math.min(sizedThreads + groupLimits, MOST_WORKERS);
        rescueThreads = config.maxThreadsChosen() ? maxThreads : maxThreads + sizedThreads;
        int coreThreads = config.sizing().coreThreads();
        baseThreads = Math.max(minThreads, Math.min(coreThreads > 0 ? coreThreads : cores, sizedThreads));
        keepAliveNanos = nanos(config.keepAlive());
        agingNanos = nanos(config.aging());
        capacity = config.queueCapacity().isPresent() ? config.queueCapacity().getAsInt() : Lane.UNBOUNDED;

        buffered = capacity > Lane.EXACT_CAPACITY && maxThreads > 1;
        retiresEarly = config.sizing().kind() == Sizing.Kind.WATERMARKS && maxThreads > minThreads;
        shedding = config.sheddingTarget().isPresent();
        evicting = config.whenFull().kind() == Overflow.Kind.DISCARD_OLDEST;
        buffersBareTasks = buffered && !evicting;
    }

    public static long nanos(Duration duration) {
        return clamp(TimeUnit.NANOSECONDS.convert(duration));
    }

    public static long clamp(long nanos) {
        return Math.max(0, Math.min(nanos, FOREVER));
    }
}
