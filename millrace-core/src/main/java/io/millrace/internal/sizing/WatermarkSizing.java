package io.millrace.internal.sizing;

import io.millrace.internal.sizing.Decision.Cause;

/**
 * Grows while the queue stays above one mark, and shrinks while it stays below another. One sample on the other side of
 * a mark starts the clock again, so a queue that hovers there changes nothing.
 */
public final class WatermarkSizing implements SizingStrategy {
    /** Shrinking waits longer than growing: a spare thread costs less than a missing one. */
    public static final int INTERVALS_BEFORE_SHRINKING = 3;

    private enum Zone {
        BELOW,
        BETWEEN,
        ABOVE
    }

    private final long low;
    private final long high;
    private final long interval;
    private Zone zone = Zone.BETWEEN;
    private long enteredAt;
    private long changedAt;

    public WatermarkSizing(int low, int high, long intervalNanos) {
        this.low = Math.max(1, low);
        this.high = high;
        this.interval = intervalNanos;
    }

    @Override
    public Decision decide(LoadSample sample) {
        long now = sample.now();
        Zone current = sample.queued() > high ? Zone.ABOVE : sample.queued() < low ? Zone.BELOW : Zone.BETWEEN;
        if (current != zone) {
            zone = current;
            enteredAt = now;
            changedAt = now;
        }
        if (now - changedAt < interval) {
            return Decision.keep(sample);
        }
        int step = Math.max(1, sample.target() / 2);
        if (zone == Zone.ABOVE) {
            changedAt = now;
            return new Decision(sample.target() + step, Cause.HIGH_WATERMARK);
        }
        if (zone == Zone.BELOW && (now - enteredAt) / INTERVALS_BEFORE_SHRINKING >= interval) {
            changedAt = now;
            // Only idle threads go: those at work are what keeps the queue short.
            int needed = Math.min(sample.target(), sample.active());
            return new Decision(Math.max(needed, sample.target() - step), Cause.LOW_WATERMARK);
        }
        return Decision.keep(sample);
    }
}
