package io.millrace.internal.sizing;

/** Follows the spells in which at least one worker a core is able to run, when more threads cannot help. */
final class BusyCores {
    private static final long SURPLUS_NANOS = 20_000_000;
    private static final int SURPLUS_SAMPLES = 8;

    // A worker that has just been given a task can run too, until it blocks. So it takes finished tasks, or time.
    private static final long PROOF_WITH_FINISHED_NANOS = 2_000_000;
    private static final long PROOF_NANOS = 50_000_000;

    private final int cores;
    private long lastAt;

    private boolean full;
    private long fullSince;
    private int blockedWhenFull;
    private long finishedWhenFull;
    private boolean saturated;

    private boolean surplus;
    private long surplusSince;
    private int surplusSamples;
    private int mostBlockedInSurplus;

    BusyCores(int cores) {
        this.cores = cores;
    }

    /** Gives the workers needed if more than one a core have been able to run for a while; otherwise no limit. */
    int observe(LoadSample sample, LongComputations computations) {
        followSaturation(sample);
        int wanted = cores + computations.extraWorkers();
        // A worker that was woken for nothing parks by itself, once it gets a CPU.
        if (sample.runnable() - sample.searching() <= wanted) {
            surplus = false;
            return SizingStrategy.NO_LIMIT;
        }
        if (!surplus) {
            surplus = true;
            surplusSince = sample.now();
            mostBlockedInSurplus = 0;
            surplusSamples = 0;
        }
        mostBlockedInSurplus = Math.max(mostBlockedInSurplus, sample.blocked());
        // Workers that block wake in bunches, so a sample or two of those shows little.
        int samplesNeeded = mostBlockedInSurplus > sample.runnable() ? SURPLUS_SAMPLES : 2;
        if (++surplusSamples < samplesNeeded || sample.now() - surplusSince < SURPLUS_NANOS) {
            return SizingStrategy.NO_LIMIT;
        }
        surplus = false;
        // If long tasks hold every core, the one worker that serves the queue is no surplus.
        int running = computations.servesShortTasks() ? Math.max(wanted, sample.longRunning() + 1) : wanted;
        // For the same reason, a pool that still blocks keeps some slack.
        return running + mostBlockedInSurplus + mostBlockedInSurplus / 4;
    }

    private void followSaturation(LoadSample sample) {
        long now = sample.now();
        // Among many that compute, the sampler itself may have to wait long for a core.
        boolean unbroken = full && (sample.runnable() > 2 * cores || now - lastAt < 4 * PROOF_NANOS);
        lastAt = now;
        full = sample.runnable() >= cores;
        if (!unbroken || !full || sample.blocked() > blockedWhenFull + (saturated ? sample.runnable() / 2 : 0)) {
            fullSince = now;
            blockedWhenFull = sample.blocked();
            finishedWhenFull = sample.finished();
        }
        boolean finishing = sample.finished() - finishedWhenFull >= cores;
        saturated = now - fullSince >= (finishing ? PROOF_WITH_FINISHED_NANOS : PROOF_NANOS);
    }

    /** Whether the cores have been shown to be full of workers that compute. */
    boolean areSaturated() {
        return saturated;
    }
}
