package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/** The lowest of the values of the present period and of the one before. */
final class RecentMinimum {
    private int present = NO_LIMIT;
    private int before = NO_LIMIT;
    private long periodStart;

    /** Moves time on, and returns whether a new period has begun. */
    boolean advance(long now, long periodNanos) {
        long age = now - periodStart;
        if (age < periodNanos) {
            return false;
        }
        before = age > 2 * periodNanos ? NO_LIMIT : present;
        present = NO_LIMIT;
        periodStart = now;
        return true;
    }

    void add(int value) {
        present = Math.min(present, value);
    }

    /** {@link SizingStrategy#NO_LIMIT} if there were none. */
    int get() {
        return Math.min(present, before);
    }
}
