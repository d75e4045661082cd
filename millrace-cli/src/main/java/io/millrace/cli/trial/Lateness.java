package io.millrace.cli.trial;

import org.HdrHistogram.Histogram;

/** How late the generator submitted, and how much of that was not the doing of the pool's {@code execute}. */
final class Lateness {
    private final Histogram total = new Histogram(Long.MAX_VALUE / 2, 2);
    private final Histogram own = new Histogram(Long.MAX_VALUE / 2, 2);

    /** When a generator that lost time only inside {@code execute} would be free for the next task. */
    private long flawlessFreeAt;

    private boolean submitting;
    private boolean closed;

    synchronized void beforeSubmit(long due, long time) {
        if (!closed) {
            flawlessFreeAt = Math.max(due, flawlessFreeAt);
            total.recordValue(Math.max(0, time - due));
            own.recordValue(Math.max(0, time - flawlessFreeAt));
            submitting = true;
        }
    }

    synchronized void afterSubmit(long timeTaken) {
        if (!closed) {
            flawlessFreeAt += timeTaken;
            submitting = false;
        }
    }

    synchronized void close() {
        closed = true;
    }

    /** True if the generator was inside {@code execute} when the run ended. */
    synchronized boolean isSubmitting() {
        return submitting;
    }

    synchronized long submitted() {
        return total.getTotalCount();
    }

    synchronized long p99() {
        return total.getValueAtPercentile(99);
    }

    synchronized long ownP99() {
        return own.getValueAtPercentile(99);
    }
}
