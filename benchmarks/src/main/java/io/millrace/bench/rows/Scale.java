package io.millrace.bench.rows;

import java.time.Duration;

/** Shrinks the rows' sizes, so that tests can run every row quickly. */
record Scale(int divisor) {
    int of(int full) {
        return Math.max(2, full / divisor);
    }

    Duration millis(int full) {
        return Duration.ofMillis(of(full));
    }
}
