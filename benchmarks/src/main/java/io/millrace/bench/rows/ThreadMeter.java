package io.millrace.bench.rows;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;

/** Adds up CPU time or allocation over Java threads, from the moment that it is made. An ended thread drops out. */
final class ThreadMeter {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final LongUnaryOperator reading;
    private final Map<Long, Long> atStart = new HashMap<>();

    private ThreadMeter(LongUnaryOperator reading) {
        this.reading = reading;
        for (long id : THREADS.getAllThreadIds()) {
            atStart.put(id, reading.applyAsLong(id));
        }
    }

    static ThreadMeter ofCpuNanos() {
        return new ThreadMeter(THREADS::getThreadCpuTime);
    }

    static ThreadMeter ofAllocatedBytes() {
        return new ThreadMeter(THREADS::getThreadAllocatedBytes);
    }

    static long ownCpuNanos() {
        return THREADS.getCurrentThreadCpuTime();
    }

    long total() {
        return totalOf(id -> true);
    }

    /** Leaves out the threads that were already there when {@code earlier} was made. */
    long totalOfThreadsNewSince(ThreadMeter earlier) {
        return totalOf(id -> !earlier.atStart.containsKey(id));
    }

    private long totalOf(LongPredicate counts) {
        return Arrays.stream(THREADS.getAllThreadIds())
                .filter(counts)
                .map(id -> Math.max(0, reading.applyAsLong(id) - atStart.getOrDefault(id, 0L)))
                .sum();
    }
}
