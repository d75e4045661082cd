package io.millrace.internal.sizing;

/**
 * Keeps long computations from shutting other tasks out. One that has held a core for a while, with work waiting, stops
 * counting as a core in use. The operating system then shares the cores between it and the worker that is added.
 *
 * <p>That gains nothing if the waiting tasks are just as long. So the wait is longer behind a large backlog, and after
 * a time in which only long computations ended. Each one that ends takes an added worker with it.
 */
final class LongComputations {
    private static final int MOST_ON_FEW_CORES = 8;
    private static final long DELAY_NANOS_A_QUEUED_TASK = 1_000_000;
    private static final long LONGEST_BACKLOG_DELAY_NANOS = 250_000_000;

    private final int most;
    private int extraWorkers;
    private int lastRunning;
    private long lastFinished;

    /** How long the last task to end had lasted, if it was a long computation; otherwise zero. */
    private long lastEndedNanos;

    private boolean servesShortTasks;
    private long largestBacklog;
    private long waitedNanos;
    private boolean waiting;

    LongComputations(int cores) {
        most = Math.max(MOST_ON_FEW_CORES, cores);
    }

    /** Takes a sample, whether it is the first of a load, and the time since the last. */
    void observe(LoadSample sample, boolean first, long elapsedNanos) {
        int ended = Math.max(0, lastRunning - sample.longRunning());
        long finished = sample.finished() - lastFinished;
        lastRunning = sample.longRunning();
        lastFinished = sample.finished();
        if (first) {
            lastEndedNanos = 0;
            waiting = false;
            largestBacklog = 0;
        } else if (finished > 0) {
            lastEndedNanos = finished > ended ? 0 : sample.waits().longestEnded();
            servesShortTasks = ended == 0;
        }
        extraWorkers = Math.max(0, extraWorkers - ended);

        if (sample.queued() == 0) {
            largestBacklog = 0;
        } else if (!waiting || ended > 0 || (finished > 0 && sample.longRunning() == 0)) {
            // What piles up behind the long computations is no sign of a batch.
            largestBacklog = Math.max(largestBacklog, sample.queued());
        }
        waiting = sample.queued() > 0;

        int wanted = Math.min(most, sample.longRunning());
        if (!waiting || ended > 0 || wanted <= extraWorkers) {
            waitedNanos = 0;
            return;
        }
        // A pause of the whole JVM makes any task look long, so no one gap between samples is enough.
        waitedNanos += Math.min(elapsedNanos, AdaptiveSizing.LONG_TASK_NANOS / 4);
        if (waitedNanos > delayNanos()) {
            extraWorkers = wanted;
            waitedNanos = 0;
        }
    }

    private long delayNanos() {
        long forBacklog = Math.min(LONGEST_BACKLOG_DELAY_NANOS, largestBacklog * DELAY_NANOS_A_QUEUED_TASK);
        return Math.max(AdaptiveSizing.LONG_TASK_NANOS / 4, Math.max(forBacklog, 2 * lastEndedNanos));
    }

    /** How many workers may run beyond one a core. */
    int extraWorkers() {
        return extraWorkers;
    }

    /** Whether short tasks are ending while every long computation goes on. */
    boolean servesShortTasks() {
        return servesShortTasks;
    }
}
