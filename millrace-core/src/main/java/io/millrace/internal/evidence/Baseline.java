package io.millrace.internal.evidence;

import static io.millrace.internal.evidence.History.rise;

import java.util.List;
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
        List<Sample> step = List.of(from, sample);
        long blocked = rise(step, each -> each.workers().blockedNanos());
        Usual usual = usual();
        boolean slow = usual != null && usual.isExceeded(2, blocked, rise(step, Sample::finished));
        slowFor = slow ? slowFor + rise(step, Sample::at) : 0;
        if (slow && slowFor < WINDOWS_TO_NEW_NORMAL * window) {
            return;
        }
        double kept = slow ? 0 : DECAY;
        steps = slow ? 1 : Math.min(MIN_STEPS, steps + 1);
        nanos = kept * nanos + rise(step, Sample::at);
        arrived = kept * arrived + rise(step, Sample::arrived);
        finished = kept * finished + rise(step, Sample::finished);
        blockedRuns = kept * blockedRuns + rise(step, each -> each.workers().blockedRuns());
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
