package io.millrace.cli.trial;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/**
 * What became of each task of a plan, kept outside the pool. Times count from the run's start.
 *
 * <p>A task's start and end are each written once, by whoever comes first: the task, or {@link #close}. So a pool that
 * is still running cannot change an entry after the run has ended. Entries are read only after {@code close}.
 */
final class Ledger {
    enum Outcome {
        COMPLETED,
        FAILED,
        REFUSED,
        EXPIRED,
        UNFINISHED
    }

    private static final long NOT_YET = -1;
    private static final long NEVER = Long.MAX_VALUE;

    private final AtomicLongArray started;
    private final AtomicLongArray ended;

    // Published by the write to `ended`.
    private final Outcome[] outcomes;
    private final float[] cpu;

    private final LongAdder settled = new LongAdder();
    private long closedAt = NEVER;

    Ledger(int size) {
        long[] blank = new long[size];
        Arrays.fill(blank, NOT_YET);
        started = new AtomicLongArray(blank);
        ended = new AtomicLongArray(blank);
        outcomes = new Outcome[size];
        cpu = new float[size];
    }

    void start(int task, long time) {
        started.compareAndSet(task, NOT_YET, time);
    }

    /** Records a task's end. {@code cpuTime} is NaN if it was not measured. */
    void settle(int task, Outcome outcome, long time, float cpuTime) {
        outcomes[task] = outcome;
        cpu[task] = cpuTime;
        ended.compareAndSet(task, NOT_YET, time);
        settled.increment();
    }

    long settledCount() {
        return settled.sum();
    }

    void close(long time) {
        closedAt = time;
        for (int task = 0; task < outcomes.length; task++) {
            ended.compareAndSet(task, NOT_YET, NEVER);
            started.compareAndSet(task, NOT_YET, NEVER);
        }
    }

    Outcome outcome(int task) {
        return ended.get(task) > closedAt ? Outcome.UNFINISHED : outcomes[task];
    }

    boolean hasStarted(int task) {
        return started.get(task) <= closedAt;
    }

    /** When the task stopped waiting: it started, was refused or expired, or the run ended. */
    long leftQueueAt(int task) {
        return Math.min(started.get(task), endedAt(task));
    }

    /** When the task ended, or else the run. */
    long endedAt(int task) {
        return Math.min(ended.get(task), closedAt);
    }

    float cpuTime(int task) {
        return cpu[task];
    }
}
