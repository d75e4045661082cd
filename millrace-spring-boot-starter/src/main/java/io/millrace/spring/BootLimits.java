package io.millrace.spring;

import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import java.time.Duration;

/** The limits of a {@code ThreadPoolExecutor}, and the settings under which a pool runs just as many tasks at once. */
record BootLimits(int core, int max, int capacity, Duration keepAlive, boolean coreTimesOut) {
    static final int NO_LIMIT = Integer.MAX_VALUE;
    static final int MOST_THREADS = 32_767;

    private static final Duration NEVER = Duration.ofDays(36_500);

    BootLimits withCore(int threads) {
        return new BootLimits(threads, max, capacity, keepAlive, coreTimesOut);
    }

    BootLimits withMax(int threads) {
        return new BootLimits(core, threads, capacity, keepAlive, coreTimesOut);
    }

    BootLimits withKeepAlive(Duration time) {
        return new BootLimits(core, max, capacity, time, coreTimesOut);
    }

    /** A {@code ThreadPoolExecutor} passes its core size only when its queue is full, so with no bound it never does. */
    int threads() {
        return allowed(grows() ? max : core);
    }

    /** The maximum for a pool that has been told to size itself: the core size no longer binds, but a maximum does. */
    int threadsWhenSelfSized(int byDefault) {
        return max == NO_LIMIT ? Math.max(byDefault, allowed(core)) : allowed(max);
    }

    void applyTo(PoolBuilder builder) {
        if (threads() < MOST_THREADS || !PoolSettings.isUnlimited(builder.toConfig())) {
            // Boot starts no thread up front, and one that is idle would keep a finished program from exiting.
            builder.threads(grows() && !coreTimesOut ? Math.min(core, threads()) : 0, threads());
        }
        builder.keepAlive(coreTimesOut || grows() ? keepAlive : NEVER)
                .sizing(grows() && capacity > 0 ? Sizing.whenQueueFull(allowed(core)) : Sizing.eager());
        if (capacity == NO_LIMIT) {
            builder.unboundedQueue();
        } else {
            builder.queueCapacity(Math.max(0, capacity));
        }
    }

    private boolean grows() {
        return capacity != NO_LIMIT && max > core;
    }

    private static int allowed(int threads) {
        return Math.max(1, Math.min(threads, MOST_THREADS));
    }
}
