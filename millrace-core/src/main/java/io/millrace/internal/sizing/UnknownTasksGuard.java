package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

import org.jspecify.annotations.Nullable;

/**
 * Limits how many tasks of a batch start before any of them has ended. A task may take its memory after a long wait, so
 * until then {@link ShortageGuard} has nothing to measure. A batch starts at once if the free heap has a fixed
 * amount for each task. A larger one must wait for its first tasks anyway, so only a few go ahead.
 *
 * <p>Three things lift the limit. Tasks that end show what their kind takes. Tasks that keep arriving would pile up
 * without bound if the pool did not keep up. And tasks that never end may be waiting for those in the queue.
 */
final class UnknownTasksGuard {
    private static final long ASSUMED_BYTES_A_TASK = 16 << 20;
    private static final int FIRST_WAVE_DIVISOR = 4;

    /** A new thread reserves part of the heap to allocate from, which says nothing of its task. */
    private static final long BYTES_A_THREAD = 1 << 20;

    /** The rest of the program allocates too, and so does sampling. */
    private static final long NOISE_BYTES_A_TASK = 256 << 10;

    private static final long THREAD_START_NANOS = 50_000_000;
    private static final int MOST_WORKERS_A_MEASURED_TASK = 32;
    private static final int LOWEST_LIMIT = 8;
    private static final int WORKERS_AN_ENDED_TASK = 4;
    private static final long HELD_NANOS = 200_000_000;
    private static final long DOUBLING_NANOS = 1_000_000_000;
    private static final long MEMORY_NANOS = 60_000_000_000L;

    /** The size that ended tasks have shown to be safe. */
    private int proven;

    private long provenAt;
    private long lastFinished;
    private long progressAt;

    // Since the backlog formed: the tasks that have ended, and all that was allocated.
    private long measuredTasks;
    private long allocated;
    private long lastUsed;
    private int mostActive;
    private long grewAt;
    private long forNewThreads;

    private int limit = NO_LIMIT;
    private boolean binding;
    private boolean heldBatch;

    /** Takes a sample, whether it begins a load or is of steady traffic, and what the shortage guards allow. */
    void observe(LoadSample sample, boolean first, boolean steady, int affordable) {
        long now = sample.now();
        long ended = sample.finished() - lastFinished;
        lastFinished = sample.finished();
        proven = now - provenAt > MEMORY_NANOS ? 0 : proven;
        if (!first && sample.waits().hasProgress() && sample.blocked() > 0) {
            measuredTasks += ended;
            long raised = Math.min(proven + WORKERS_AN_ENDED_TASK * ended, 2L * sample.active());
            provenAt = raised >= proven ? now : provenAt;
            proven = (int) Math.min(affordable, Math.max(proven, raised));
        }
        if (first || sample.waits().hasProgress() || sample.blocked() == 0) {
            progressAt = now;
        }

        Usage heap = sample.usageOf(Usage.Resource.HEAP);
        measure(sample, heap, first);
        // Once a batch has been held back, its second wave would look like traffic.
        heldBatch |= binding && now - progressAt > HELD_NANOS;
        boolean traffic = steady && !(heldBatch && measuredTasks > 0);
        limit = heap == null || traffic || sample.isMeeting() ? NO_LIMIT : limitFor(sample, heap.limit() - heap.used());
        binding = measuredTasks == 0
                && sample.active() >= limit
                && sample.waits().lines().isEmpty();
    }

    private void measure(LoadSample sample, @Nullable Usage heap, boolean first) {
        if (first || sample.queued() == 0 || lastUsed == 0) {
            heldBatch = false;
            measuredTasks = 0;
            allocated = 0;
            mostActive = sample.active();
            lastUsed = heap == null ? 0 : heap.used();
        }
        if (sample.active() > mostActive) {
            forNewThreads += BYTES_A_THREAD * (sample.active() - mostActive);
            mostActive = sample.active();
            grewAt = sample.now();
        } else if (sample.now() - grewAt > THREAD_START_NANOS) {
            forNewThreads = 0;
        }
        if (heap != null) {
            long rise = Math.max(0, heap.used() - lastUsed);
            allocated += Math.max(0, rise - forNewThreads);
            forNewThreads = Math.max(0, forNewThreads - rise);
            lastUsed = heap.used();
        }
    }

    private int limitFor(LoadSample sample, long free) {
        long doublings = (sample.now() - progressAt) / DOUBLING_NANOS;
        long assumed = free / ASSUMED_BYTES_A_TASK;
        if (sample.active() + sample.queued() > assumed && doublings == 0) {
            assumed /= FIRST_WAVE_DIVISOR;
        }
        // All that was allocated is put down to the tasks that have ended, and the others may take half of what is
        // free.
        long taken = Math.max(1, allocated - NOISE_BYTES_A_TASK * measuredTasks);
        double measured = measuredTasks * Math.min(MOST_WORKERS_A_MEASURED_TASK, free / 2.0 / taken);
        return (int)
                Math.max(measured, Math.max(LOWEST_LIMIT, Math.max(assumed, proven)) * Math.pow(2, (double) doublings));
    }

    /** Whether it held the size at the last sample, for want of a task that has ended. */
    boolean isBinding() {
        return binding;
    }

    /** No worker should be added beyond this. */
    int limit() {
        return limit;
    }
}
