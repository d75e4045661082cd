package io.millrace.monitor;

import org.HdrHistogram.Histogram;

/** The spread of a time, to within 1%. All are zero if there was no task. */
public record Percentiles(long meanNanos, long p50Nanos, long p90Nanos, long p99Nanos, long p999Nanos, long maxNanos) {
    static Percentiles of(Histogram times) {
        return new Percentiles(
                Math.round(times.getMean()),
                times.getValueAtPercentile(50),
                times.getValueAtPercentile(90),
                times.getValueAtPercentile(99),
                times.getValueAtPercentile(99.9),
                times.getMaxValue());
    }
}
