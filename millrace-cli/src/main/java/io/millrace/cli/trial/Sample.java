package io.millrace.cli.trial;

import java.util.Arrays;
import java.util.stream.LongStream;

/** Exact statistics of some times. Each is NaN if there are none. */
final class Sample {
    private final long[] sorted;

    Sample(LongStream times) {
        sorted = times.toArray();
        Arrays.sort(sorted);
    }

    int size() {
        return sorted.length;
    }

    double mean() {
        return Arrays.stream(sorted).asDoubleStream().average().orElse(Double.NaN);
    }

    /** The least time that at least this percentage of the times do not pass. */
    double percentile(double percent) {
        // Less a hair, so that 99.9% of 1,000 is 999 and not, by rounding, 1,000.
        int rank = (int) Math.ceil(percent / 100 * sorted.length - 1e-6);
        return sorted.length == 0 ? Double.NaN : (double) sorted[Math.max(0, rank - 1)];
    }
}
