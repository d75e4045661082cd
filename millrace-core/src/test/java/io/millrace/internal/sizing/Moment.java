package io.millrace.internal.sizing;

import java.util.List;

/** The state of a pool, for a test to set by hand. Every worker is blocked unless it is counted as runnable. */
final class Moment {
    static final long MILLI = 1_000_000;
    static final int CORES = 2;

    long millis = 100_000;
    int base = CORES;
    int max = 256;
    int active;
    int runnable;
    long queued = 10_000;
    long arrived;
    double finished;
    double failed;
    long endedMillis = 1;
    List<Line> lines = List.of();
    int meeting;
    int alone;
    long medianAgeMillis;

    /** Moves on a millisecond, in which so many tasks end. */
    LoadSample next(double ended) {
        millis++;
        long before = (long) finished;
        finished += ended;
        return sample((long) finished > before ? endedMillis * MILLI : 0);
    }

    LoadSample sample() {
        return sample(0);
    }

    private LoadSample sample(long longestEnded) {
        var waits = new Waits(lines, meeting, alone, medianAgeMillis * MILLI, longestEnded, 0, 0, 0);
        return new LoadSample(
                millis * MILLI,
                base,
                max,
                active,
                active,
                active - runnable,
                0,
                0,
                queued,
                arrived,
                (long) finished,
                (long) failed,
                waits,
                List.of());
    }
}
