package io.millrace.internal.evidence;

import org.jspecify.annotations.Nullable;

/**
 * What is usual for a pool: how long a task is blocked, and how many tasks arrive. It is a moving average that leaves
 * out a slowdown, until that has lasted long enough to be the new normal. Not thread-safe.
 */
public final class Baseline {
    private static final int STEPS_PER_WINDOW = 4;
    private static final double DECAY = 0.97;
    private static final int WINDOWS_TO_NEW_NORMAL = 30;
    private static final int MIN_STEPS = 2;
    private static final int MIN_RUNS = 10;
    private static final int MIN_BLOCKED_RUNS = 3;

    /** A shorter time is no slowdown, whatever it was before. */
    private static final long NOTABLE_NANOS = 20_000_000;

    private @Nullable Sample last;
    private long slowFor;
    private int steps;
    private double nanos;
    private double arrived;
    private double finished;
    private double blockedRuns;
    private double blockedNanos;

    /** The usual figures. */
    public record Usual(double blockedNanosPerTask, double arrivalsPerNano) {
        public boolean isExceeded(int times, long blockedNanos, long finished) {
            return finished > 0 && blockedNanos >= finished * Math.max(NOTABLE_NANOS, times * blockedNanosPerTask);
        }
    }

    void add(Sample sample, long window) {
        Sample from = last;
        if (from != null && sample.at() - from.at() < window / STEPS_PER_WINDOW) {
            return;
        }
        last = sample;
        if (from == null || sample.finished() == from.finished()) {
            return;
        }
        long elapsed = sample.at() - from.at();
        long ended = sample.finished() - from.finished();
        long blocked = sample.workers().blockedNanos() - from.workers().blockedNanos();
        Usual usual = usual();
        boolean slow = usual != null && usual.isExceeded(2, blocked, ended);
        slowFor = slow ? slowFor + elapsed : 0;
        if (slow && slowFor < WINDOWS_TO_NEW_NORMAL * window) {
            return;
        }
        double kept = slow ? 0 : DECAY;
        steps = slow ? 1 : Math.min(MIN_STEPS, steps + 1);
        nanos = kept * nanos + elapsed;
        arrived = kept * arrived + (sample.arrived() - from.arrived());
        finished = kept * finished + ended;
        blockedRuns = kept * blockedRuns
                + (sample.workers().blockedRuns() - from.workers().blockedRuns());
        blockedNanos = kept * blockedNanos + blocked;
    }

    /** Null until enough has been seen, and for tasks that do not block. */
    @Nullable
    Usual usual() {
        return steps < MIN_STEPS || finished < MIN_RUNS || blockedRuns < MIN_BLOCKED_RUNS
                ? null
                : new Usual(blockedNanos / finished, arrived / nanos);
    }
}
