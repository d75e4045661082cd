package io.millrace.internal.evidence;

import java.util.ArrayList;
import java.util.List;

/** Keeps a window of a pool's samples, and what can be known only by comparing them. Not thread-safe. */
public final class Recorder {
    /** How many samples are kept of each window. */
    public static final int SAMPLES_PER_WINDOW = 40;

    private static final long NEVER = Long.MIN_VALUE;

    /** However long its tasks have been, a pool has stalled after this many times the threshold. */
    private static final int MAX_STALL_FACTOR = 6;

    private final List<Sample> samples = new ArrayList<>();
    private final Baseline baseline = new Baseline();
    private long watchedSince = NEVER;
    private long lastFinished;

    /** When work or a shutdown was first seen waiting, with no run ending since. */
    private long stalledSince = NEVER;

    /** The longest recent time between the ends of two runs, while work has waited without a break. */
    private long longestGap;

    private long longestGapEndedAt;

    /** Begins a stretch of samples without gaps. */
    public void begin(long now) {
        watchedSince = now;
    }

    /** Ends the stretch. An idle pool is not sampled again, so its last sample is kept however soon it came. */
    public void end(Sample last) {
        if (samples.isEmpty() || samples.get(samples.size() - 1).at() != last.at()) {
            samples.add(last);
        }
        watchedSince = NEVER;
    }

    /** Ends the stretch after a whole window with no change, of which the first sample says all. */
    public void endUnchanged() {
        samples.subList(Math.min(1, samples.size()), samples.size()).clear();
        watchedSince = NEVER;
    }

    /** Keeps the sample if one is due, and says whether it was. */
    public boolean keep(Sample sample, Thresholds times) {
        long window = times.window();
        boolean due = samples.isEmpty()
                || sample.at() - samples.get(samples.size() - 1).at() >= window / SAMPLES_PER_WINDOW;
        if (due) {
            samples.add(sample);
        }
        while (samples.size() > 1 && sample.at() - samples.get(1).at() >= window) {
            samples.remove(0);
        }
        baseline.add(sample, window);
        return due;
    }

    /**
     * Notes whether runs still end. Call it for every sample, kept or not.
     *
     * @param awaited whether work or a shutdown waits for one to end
     */
    public void noteProgress(Sample sample, boolean awaited) {
        long now = sample.at();
        if (!awaited) {
            stalledSince = NEVER;
            longestGap = 0;
        } else if (stalledSince == NEVER) {
            stalledSince = now;
        } else if (sample.finished() != lastFinished) {
            long gap = now - stalledSince;
            if (gap >= longestGap || now - longestGapEndedAt > longestGap) {
                longestGap = gap;
                longestGapEndedAt = now;
            }
            stalledSince = now;
        }
        lastFinished = sample.finished();
    }

    /** Whether no run has ended for too long. A pool that works through long tasks is allowed twice their time. */
    public boolean isStalled(long now, Thresholds times) {
        long waited = stalledFor(now);
        return waited >= times.stall() && (waited >= 2 * longestGap || waited / MAX_STALL_FACTOR >= times.stall());
    }

    private long stalledFor(long now) {
        return stalledSince == NEVER ? 0 : now - stalledSince;
    }

    /** A copy of all that is known, ending with this sample. */
    public History history(Sample now, Thresholds times) {
        List<Sample> all = new ArrayList<>(samples);
        all.add(now);
        return new History(
                all,
                watchedSince == NEVER ? now.at() : watchedSince,
                stalledFor(now.at()),
                isStalled(now.at(), times),
                baseline.usual());
    }
}
