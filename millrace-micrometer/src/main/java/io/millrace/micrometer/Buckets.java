package io.millrace.micrometer;

import java.math.BigDecimal;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/**
 * A histogram of times, as one counter for each upper bound. Micrometer's own cannot take a sample that stands for many
 * tasks, and without those weights a busy second would count for no more than a quiet one. The bound's
 * tag is not {@code le}, which Prometheus reserves for its own histograms.
 */
final class Buckets {
    private static final long[] BOUNDS_MICROS = {
        10, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000, 60_000_000
    };

    private final AtomicLongArray counts = new AtomicLongArray(BOUNDS_MICROS.length + 1);

    Buckets(Meters meters, String name, String description) {
        for (int i = 0; i < counts.length(); i++) {
            int last = i;
            String seconds = i < BOUNDS_MICROS.length
                    ? BigDecimal.valueOf(BOUNDS_MICROS[i], 6)
                            .stripTrailingZeros()
                            .toPlainString()
                    : "+Inf";
            meters.total(
                    name,
                    "tasks",
                    description,
                    () -> IntStream.rangeClosed(0, last).mapToLong(counts::get).sum(),
                    "within",
                    seconds);
        }
    }

    void record(long nanos, int weight) {
        int bucket = 0;
        while (bucket < BOUNDS_MICROS.length && nanos > BOUNDS_MICROS[bucket] * 1_000) {
            bucket++;
        }
        counts.addAndGet(bucket, weight);
    }
}
