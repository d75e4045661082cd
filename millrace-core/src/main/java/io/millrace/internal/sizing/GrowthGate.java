package io.millrace.internal.sizing;

/**
 * Finds out whether threads still raise throughput. Workers that all wait for one lock, or one small connection pool,
 * look blocked, yet more of them buy nothing.
 *
 * <p>The pool may grow to a multiple of the size that has proved its worth. A larger size proves itself by finishing
 * clearly more tasks a second. Failing that, the gate tries a larger ceiling now and then, in case the load has changed,
 * and takes it back if it buys nothing. While nothing finishes at all there is no rate to protect, and no ceiling.
 */
final class GrowthGate {
    private static final int MIN_FINISHED = 8;
    private static final double CLEAR_GAIN = 1.25;
    private static final long MIN_SILENCE_NANOS = 10_000_000;

    // A line at a lock needs more proof: it stands still, and its rate leaps, whenever the holder loses its CPU.
    private static final double CLEAR_GAIN_IN_LINE = 1.6;
    private static final long MIN_SILENCE_IN_LINE_NANOS = 100_000_000;
    private static final long FIRST_HOLD_NANOS = 100_000_000;
    private static final long MAX_HOLD_NANOS = 1_600_000_000;
    private static final long FORGET_NANOS = 1_000_000_000;

    private final int cores;
    private double provenSize;
    private double gainedAtSize;
    private double baselineSize;
    private double baselineRate;
    private boolean probing;
    private boolean doubted;
    private long hold = FIRST_HOLD_NANOS;

    private boolean measuring;
    private long lastSampleAt;
    private long lastFinished;
    private long silentSince;
    private double usualGap;

    private long windowNanos;
    private long windowFinished;
    private double windowThreadNanos;

    GrowthGate(int cores) {
        this.cores = cores;
    }

    static boolean isLinedUp(LoadSample sample) {
        return sample.linedUp() > 0 && 2 * sample.linedUp() >= sample.blocked();
    }

    /** The most workers that should run. Must see every sample. */
    int ceiling(LoadSample sample) {
        // A rate shows what the pool can do only while work waits, and matters only while workers block.
        if (sample.queued() == 0 || sample.blocked() == 0) {
            measuring = false;
            return Integer.MAX_VALUE;
        }
        if (measuring) {
            measure(sample);
        } else {
            resume(sample);
        }
        lastSampleAt = sample.now();
        lastFinished = sample.finished();
        double minSilence = isLinedUp(sample) && usualGap > 0 ? MIN_SILENCE_IN_LINE_NANOS : MIN_SILENCE_NANOS;
        if (sample.now() - silentSince > Math.max(minSilence, 4 * usualGap)) {
            return Integer.MAX_VALUE;
        }
        // Proof takes as long as a task does, so until threads have once failed to help, it is given credit.
        int reach = isLinedUp(sample) ? (probing ? 4 : 2) : (probing || !doubted ? 8 : 4);
        return (int) (reach * Math.max(provenSize, cores + 2));
    }

    private void resume(LoadSample sample) {
        measuring = true;
        silentSince = sample.now();
        if (lastSampleAt == 0 || sample.now() - lastSampleAt > FORGET_NANOS) {
            provenSize = sample.active();
            gainedAtSize = 0;
            baselineSize = 0;
            baselineRate = 0;
            usualGap = 0;
            probing = false;
            doubted = false;
            hold = FIRST_HOLD_NANOS;
            clearWindow();
        }
    }

    private void measure(LoadSample sample) {
        long elapsed = sample.now() - lastSampleAt;
        long finished = sample.finished() - lastFinished;
        windowNanos += elapsed;
        windowFinished += finished;
        windowThreadNanos += (double) elapsed * sample.active();
        if (finished > 0) {
            double gap = (double) (sample.now() - silentSince) / finished;
            usualGap = usualGap == 0 ? gap : (3 * usualGap + gap) / 4;
            silentSince = sample.now();
        }
        if (windowFinished >= MIN_FINISHED && windowNanos > 0) {
            judge(windowThreadNanos / windowNanos, isLinedUp(sample) ? CLEAR_GAIN_IN_LINE : CLEAR_GAIN);
        }
    }

    private void judge(double size, double gain) {
        // Counts of random events stray by about their square root.
        double surelyFinished = windowFinished - 2 * Math.sqrt((double) windowFinished);
        if (size >= gain * baselineSize && surelyFinished >= gain * baselineRate * windowNanos) {
            // The first window has nothing to gain on, so it proves less.
            gainedAtSize = baselineSize == 0 ? size / 2 : size;
            provenSize = Math.max(provenSize, gainedAtSize);
            probing = false;
            hold = FIRST_HOLD_NANOS;
        } else if (windowNanos < (probing ? Math.max(FIRST_HOLD_NANOS, 4 * size * usualGap) : hold)) {
            return;
        } else if (probing) {
            // The ceiling walks down towards the last size that showed a gain, and no further.
            provenSize = Math.max(0.8 * provenSize, gainedAtSize / 2);
            doubted = true;
            probing = false;
            hold = Math.min(MAX_HOLD_NANOS, 2 * hold);
        } else {
            probing = true;
        }
        baselineSize = size;
        baselineRate = (double) windowFinished / windowNanos;
        clearWindow();
    }

    private void clearWindow() {
        windowNanos = 0;
        windowFinished = 0;
        windowThreadNanos = 0;
    }
}
