package io.millrace.internal.worker;

import io.millrace.internal.task.Job;
import org.jspecify.annotations.Nullable;

/**
 * Learns which classes of task take next to no time on one worker, from a clock reading every few dozen tasks. Only
 * that worker calls it. Such tasks are exempt from starting oldest first: newest first walks a tree of them depth
 * first, which stays in the cache and needs memory only for its depth.
 *
 * <p>It goes by class, so that longer tasks which follow a flood of tiny ones keep their order.
 */
public final class TinyTasks {
    /** The mean time of a tiny task is below this, the pool's own work included. */
    private static final long NANOS = 4_000;

    // Fields and not an array, since each pick compares with them. The latest comes first.
    private @Nullable Class<?> first;
    private @Nullable Class<?> second;
    private @Nullable Class<?> third;
    private @Nullable Class<?> fourth;

    /** A class that has run in this window, and is not known to be tiny. */
    private @Nullable Class<?> candidate;

    private long windowBegan;
    private boolean lastWasSlow;

    public boolean includes(Object entry) {
        if (entry.getClass() == first) {
            return true;
        }
        Class<?> kind = kindOf(entry);
        return kind != null && (kind == first || kind == second || kind == third || kind == fourth);
    }

    void willRun(Object entry) {
        if (!includes(entry)) {
            candidate = kindOf(entry);
        }
    }

    /** Ends a measuring window in which the given number of tasks ran, and begins the next. */
    void endWindow(int tasks) {
        if (first == null && candidate == null) {
            return;
        }
        long now = System.nanoTime();
        boolean slow = now - windowBegan >= tasks * NANOS;
        // One slow window may only mean that the worker lost its CPU.
        if (slow && lastWasSlow) {
            forget();
        } else if (!slow && candidate != null) {
            fourth = third;
            third = second;
            second = first;
            first = candidate;
        }
        candidate = null;
        lastWasSlow = slow;
        windowBegan = now;
    }

    /** Also drops the references to the classes, so that their loaders can be collected. */
    void forget() {
        first = null;
        second = null;
        third = null;
        fourth = null;
        candidate = null;
    }

    private static @Nullable Class<?> kindOf(Object entry) {
        Object work = Job.workOf(entry);
        return work == null ? null : work.getClass();
    }
}
