package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Removes a standing line whose waiters can time out, as at a connection pool. Such a line adds no throughput, and
 * whoever stands in it fails if the back end freezes. So the pool is fitted to the workers that are not in it.
 *
 * <p>With no line, nothing shows whether that size is still right. So one more worker is tried now and then, less often
 * each time that it ends up in line. While no task ends the back end may be frozen, and the try waits.
 */
final class ExactFit {
    /** How long a standstill is put down to a frozen back end. After that, it may be for want of a thread. */
    static final long PATIENCE_NANOS = 5_000_000_000L;

    private static final long SHORTEST_WINDOW_NANOS = 50_000_000;
    private static final long LONGEST_WINDOW_NANOS = 500_000_000;
    private static final long FIRST_HOLD_NANOS = 200_000_000;
    private static final long LONGEST_HOLD_NANOS = 3_200_000_000L;

    /** The share of a window's samples that must show a line for it to be a standing one. */
    private static final double STANDING = 0.85;

    /** If the number of workers outside the line varies by more, they do other things too, and no size fits. */
    private static final double LARGEST_VARIANCE = 0.3;

    /** No waiter is taken to have timed out sooner than this. */
    private static final long SHORTEST_TIMEOUT_NANOS = 200_000_000;

    private int limit = NO_LIMIT;
    private int fitted;
    private int step;
    private long holdNanos;
    private long lineAt;
    private long progressAt;
    private long backlogAt;
    private long lastLongestWait;

    private long windowStart;
    private int samples;
    private int samplesWithLine;
    private double elsewhereSum;
    private double elsewhereSquares;

    void observe(LoadSample sample, long taskNanos) {
        long now = sample.now();
        long window = Math.max(SHORTEST_WINDOW_NANOS, Math.min(LONGEST_WINDOW_NANOS, taskNanos));
        int waiting = countAtRisk(sample, window);
        // A waiter that gives up also ends a task, which says nothing good of the back end.
        boolean progress = sample.waits().hasProgress() && lastLongestWait < SHORTEST_TIMEOUT_NANOS;
        lastLongestWait = sample.waits().longestTimedWait();
        progressAt = progress ? now : progressAt;
        if (sample.isMeeting() || now - backlogAt > PATIENCE_NANOS) {
            limit = NO_LIMIT;
        }
        backlogAt = sample.queued() > 0 || waiting > 0 ? now : backlogAt;

        count(waiting, sample.active() - waiting);
        if (now - windowStart < window) {
            return;
        }
        boolean due = progress ? now - lineAt >= holdNanos : Math.min(now - progressAt, now - lineAt) >= PATIENCE_NANOS;
        if (isStanding()) {
            fitTo((int) Math.round(elsewhereSum / samplesWithLine), now);
        } else if (due && sample.active() >= limit && sample.queued() > 0) {
            tryMore();
        } else if (!progress && now - windowStart < 2 * window) {
            return; // Tasks may end in waves, and a try begins only as one ends.
        }
        startWindow(now);
    }

    private void count(int waiting, double elsewhere) {
        samples++;
        if (waiting > 0) {
            samplesWithLine++;
            elsewhereSum += elsewhere;
            elsewhereSquares += elsewhere * elsewhere;
        }
    }

    private boolean isStanding() {
        if (samplesWithLine < STANDING * samples) {
            return false;
        }
        double mean = elsewhereSum / samplesWithLine;
        return elsewhereSquares / samplesWithLine - mean * mean <= LARGEST_VARIANCE;
    }

    /** A line that stands still may be one of consumers that wait for a queued task, unless it is at a lender. */
    private static int countAtRisk(LoadSample sample, long window) {
        int waiting = 0;
        for (Line line : sample.waits().lines()) {
            boolean moves = line.stillNanos() < line.longestWait() && line.stillNanos() < window;
            waiting += line.kind() == Line.Kind.LOAN || (line.canTimeOut() && moves) ? line.length() : 0;
        }
        return waiting;
    }

    private void fitTo(int elsewhere, long now) {
        if (elsewhere == 0) {
            return; // The holders are not this pool's, so its size does not decide the line.
        }
        boolean confirmed = limit != NO_LIMIT && elsewhere == fitted;
        if (!confirmed) {
            holdNanos = FIRST_HOLD_NANOS;
        } else if (limit > fitted) {
            holdNanos = Math.min(LONGEST_HOLD_NANOS, 2 * holdNanos);
        }
        fitted = elsewhere;
        limit = elsewhere;
        step = 1;
        lineAt = now;
    }

    private void tryMore() {
        limit = step > fitted ? NO_LIMIT : limit + step;
        step *= 2;
    }

    private void startWindow(long now) {
        windowStart = now;
        samples = 0;
        samplesWithLine = 0;
        elsewhereSum = 0;
        elsewhereSquares = 0;
    }

    /** The most workers that should run. */
    int limit() {
        return limit;
    }
}
