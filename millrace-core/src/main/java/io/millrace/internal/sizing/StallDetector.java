package io.millrace.internal.sizing;

/** The last resort: it asks for one more worker when no task starts while work waits, at doubling intervals. */
final class StallDetector {
    private static final long FIRST_PATIENCE_NANOS = 500_000_000;

    private boolean stalled;
    private long stalledSince;
    private long patience = FIRST_PATIENCE_NANOS;
    private long lastFinished;
    private int mostActive;
    private int granted;

    /** Takes a sample, and the longest pause that is usual for this load. */
    boolean wantsAWorker(LoadSample sample, long usualNanos) {
        // What a spare thread finishes is no progress for the work that waits behind long computations.
        boolean allInLongTasks = sample.longRunning() >= sample.target();
        boolean progress = sample.queued() == 0 || (sample.finished() != lastFinished && !allInLongTasks);
        lastFinished = sample.finished();
        if (progress) {
            stalled = false;
            patience = FIRST_PATIENCE_NANOS;
            granted = 0;
            return false;
        }
        if (!stalled || (sample.active() > mostActive && !allInLongTasks)) {
            stalledSince = sample.now();
            stalled = true;
            mostActive = sample.active();
        }
        if (sample.now() - stalledSince < Math.max(patience, usualNanos)) {
            return false;
        }
        stalledSince = sample.now();
        patience *= 2;
        granted = Math.max(sample.target(), sample.active()) + 1;
        return true;
    }

    /** The size that this stall has asked for, which no other rule may take back while it lasts; or zero. */
    int granted() {
        return granted;
    }
}
