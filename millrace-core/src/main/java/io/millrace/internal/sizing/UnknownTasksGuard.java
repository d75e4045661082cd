package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Limits how many tasks of a batch start before any of them has ended. A task may take its memory after a long wait, so
 * until then {@link ShortageGuard} has nothing to measure. Each is assumed to need a fixed part of the free heap.
 *
 * <p>Three things lift the limit. Tasks that end show what their kind takes. Tasks that keep arriving would pile up
 * without bound if the pool did not keep up. And tasks that never end may be waiting for those in the queue.
 */
final class UnknownTasksGuard {
    private static final long ASSUMED_BYTES_A_TASK = 16 << 20;
    private static final int LOWEST_LIMIT = 8;
    private static final int WORKERS_AN_ENDED_TASK = 4;
    private static final long DOUBLING_NANOS = 1_000_000_000;
    private static final long MEMORY_NANOS = 60_000_000_000L;

    /** The size that ended tasks have shown to be safe. */
    private int proven;

    private long provenAt;
    private long lastFinished;
    private long progressAt;

    private int limit = NO_LIMIT;

    /** Takes a sample, whether it begins a load or is of steady traffic, and what the shortage guards allow. */
    void observe(LoadSample sample, boolean first, boolean steady, int affordable) {
        long now = sample.now();
        long ended = sample.finished() - lastFinished;
        lastFinished = sample.finished();
        proven = now - provenAt > MEMORY_NANOS ? 0 : proven;
        if (!first && sample.waits().hasProgress() && sample.blocked() > 0) {
            long raised = Math.min(proven + WORKERS_AN_ENDED_TASK * ended, 2L * sample.active());
            provenAt = raised >= proven ? now : provenAt;
            proven = (int) Math.min(affordable, Math.max(proven, raised));
        }
        if (first || sample.waits().hasProgress() || sample.blocked() == 0) {
            progressAt = now;
        }

        Usage heap = sample.usageOf(Usage.Resource.HEAP);
        if (heap == null || steady || sample.isMeeting()) {
            limit = NO_LIMIT;
            return;
        }
        long assumed = Math.max(LOWEST_LIMIT, (heap.limit() - heap.used()) / ASSUMED_BYTES_A_TASK);
        long doublings = (now - progressAt) / DOUBLING_NANOS;
        limit = (int) (Math.max(assumed, proven) * Math.pow(2, (double) doublings));
    }

    /** No worker should be added beyond this. */
    int limit() {
        return limit;
    }
}
