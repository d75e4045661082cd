package io.millrace.internal.sizing;

/** Tells steady traffic from a batch, whose tasks all arrive in a moment. Steady is 100 arrivals or ends a second. */
final class Traffic {
    private static final long NANOS_AN_EVENT = 10_000_000;
    private static final long LONGEST_GAP_NANOS = 60_000_000;

    /** Longer than the longest gap, so that one burst cannot reach it. */
    private static final long STEADY_NANOS = 100_000_000;

    private boolean started;
    private long lastTasks;
    private long lastFinished;
    private long busySince;
    private long busyUntil;

    /** Takes a sample, and says whether the traffic is steady. */
    boolean isSteady(LoadSample sample) {
        long now = sample.now();
        long tasks = sample.active() + sample.queued();
        // Tasks may have ended at any time since the last sample, which can be long ago. Those that are new came just
        // now.
        busyUntil += NANOS_AN_EVENT * (sample.finished() - lastFinished);
        if (!started || busyUntil - now < 0) {
            started = true;
            busySince = now;
            busyUntil = now;
        }
        busyUntil =
                now + Math.min(LONGEST_GAP_NANOS, busyUntil - now + NANOS_AN_EVENT * Math.max(0, tasks - lastTasks));
        lastTasks = tasks;
        lastFinished = sample.finished();
        return now - busySince >= STEADY_NANOS;
    }
}
