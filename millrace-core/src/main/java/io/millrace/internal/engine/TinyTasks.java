package io.millrace.internal.engine;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Learns which classes of task take next to no time on one worker, from a clock reading every few dozen tasks. Only
 * that worker calls it. Such tasks are exempt from starting oldest first: newest first walks a tree of them in the
 * cache, and in memory for its depth.
 *
 * <p>It goes by class, so that longer tasks which follow a flood of tiny ones keep their order.
 */
final class TinyTasks {
    /** The mean time of a tiny task is below this, the pool's own work included. */
    static final long NANOS = 1_500;

    private static final int KINDS = 4;

    private final @Nullable Class<?>[] kinds = new Class<?>[KINDS];
    private int oldestKind;

    /** A class that has run in this window, and is not known to be tiny. */
    private @Nullable Class<?> candidate;

    private long windowBegan;

    boolean includes(@Nullable Object entry) {
        Class<?> kind = kindOf(entry);
        return kind != null && (kind == kinds[0] || kind == kinds[1] || kind == kinds[2] || kind == kinds[3]);
    }

    void willRun(Object entry) {
        if (!includes(entry)) {
            candidate = kindOf(entry);
        }
    }

    /** Ends a window in which so many tasks ran, and begins the next. */
    void endWindow(int tasks, long now) {
        if (now - windowBegan >= tasks * NANOS) {
            forget();
        } else if (candidate != null) {
            kinds[oldestKind] = candidate;
            oldestKind = (oldestKind + 1) % KINDS;
            candidate = null;
        }
        windowBegan = now;
    }

    /** Also lets go of the classes, and with them of their loaders. */
    void forget() {
        Arrays.fill(kinds, null);
        oldestKind = 0;
        candidate = null;
    }

    private static @Nullable Class<?> kindOf(@Nullable Object entry) {
        Object work = entry instanceof Job<?> job ? job.work : entry;
        return work == null ? null : work.getClass();
    }
}
