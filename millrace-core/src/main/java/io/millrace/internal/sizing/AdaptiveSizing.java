package io.millrace.internal.sizing;

import io.millrace.internal.sizing.Decision.Cause;

/**
 * Aims at one worker a core that is able to run. Blocked workers are replaced while work waits, as far as
 * {@link GrowthGate} finds that it pays; when more than that are able to run, the surplus stands down.
 *
 * <p>A worker that is ready but has no CPU counts as able to run. So the pool does not grow because it computes, shares
 * its CPUs or is capped by a container.
 */
public final class AdaptiveSizing implements SizingStrategy {
    /** How long no task may start before a thread is added; also what makes a task long-running. */
    public static final long FIRST_STALL_NANOS = 500_000_000;

    private static final long SURPLUS_NANOS = 20_000_000;
    private static final long LINED_UP_STEP_NANOS = 10_000_000;

    /** One step adds at most this many workers for each that is blocked. */
    private static final int MOST_GROWTH = 3;

    private final int cores;
    private final GrowthGate gate;
    private int shortSamples;
    private int lastRunnable;
    private long grewAt;

    private boolean surplus;
    private long surplusSince;
    private int mostBlockedInSurplus;
    private long finishedBeforeSurplus;

    private boolean stalled;
    private long stalledSince;
    private long stallPatience = FIRST_STALL_NANOS;
    private long lastFinished;
    private int mostActiveInStall;

    public AdaptiveSizing(int cores) {
        this.cores = cores;
        this.gate = new GrowthGate(cores);
    }

    @Override
    public Decision decide(LoadSample sample) {
        int ceiling = gate.ceiling(sample);
        boolean stuck = stalledTooLong(sample);
        // One sample can catch a worker in a page fault or at a safepoint, so growth takes two in a row.
        boolean wantsThreads = sample.queued() > 0 && sample.blocked() > 0 && sample.runnable() < cores;
        shortSamples = wantsThreads ? shortSamples + 1 : 0;

        double meanRunnable = (lastRunnable + sample.runnable()) / 2.0;
        lastRunnable = sample.runnable();
        if (stuck) {
            return new Decision(Math.max(sample.target(), sample.active()) + 1, Cause.STALLED);
        }
        if (shortSamples >= 2 && sample.active() >= sample.target() && sample.target() < ceiling) {
            return grow(sample, meanRunnable, ceiling);
        }
        int needed = Math.max(sample.base(), Math.min(neededDespiteSurplus(sample), ceiling));
        return needed < sample.target() ? new Decision(needed, Cause.SURPLUS) : Decision.keep(sample);
    }

    private Decision grow(LoadSample sample, double meanRunnable, int ceiling) {
        // A line at a lock seldom gains from threads, so it grows slowly enough for the gate to see that.
        boolean linedUp = GrowthGate.isLinedUp(sample);
        if (linedUp && sample.now() - grewAt < LINED_UP_STEP_NANOS && grewAt != 0) {
            return Decision.keep(sample);
        }
        grewAt = sample.now();
        int idleCores = cores - sample.runnable();
        // Little's law: so many blocked workers keep so many running. Half a worker is added for the luck of the draw.
        double blockedARunner = sample.blocked() / (meanRunnable + 0.5);
        double wanted = Math.min((cores - meanRunnable) * blockedARunner, MOST_GROWTH * sample.blocked());
        int step = linedUp
                ? Math.max(1, sample.blocked() * idleCores / cores / 2)
                : Math.max(Math.min(idleCores, sample.blocked()), (int) wanted);
        return new Decision(Math.min(ceiling, sample.active() + step), Cause.BLOCKED_WORKERS);
    }

    /** The workers needed if more than one a core have been able to run for a while; otherwise no limit. */
    private int neededDespiteSurplus(LoadSample sample) {
        if (sample.runnable() <= cores) {
            surplus = false;
            return Integer.MAX_VALUE;
        }
        if (!surplus) {
            surplus = true;
            surplusSince = sample.now();
            mostBlockedInSurplus = 0;
            finishedBeforeSurplus = sample.finished();
        }
        mostBlockedInSurplus = Math.max(mostBlockedInSurplus, sample.blocked());
        if (sample.now() - surplusSince < SURPLUS_NANOS) {
            return Integer.MAX_VALUE;
        }
        surplus = false;
        // If endless tasks hold every core, the one worker that serves the queue is no surplus.
        boolean serving = sample.finished() > finishedBeforeSurplus;
        int running = serving ? Math.max(cores, sample.longRunning() + 1) : cores;
        // Workers wake in bunches, so a pool that still blocks keeps some slack.
        return running + mostBlockedInSurplus + mostBlockedInSurplus / 4;
    }

    /** Whether work has waited, with no task starting, for longer than the patience, which then doubles. */
    private boolean stalledTooLong(LoadSample sample) {
        boolean progress = sample.queued() == 0 || sample.finished() != lastFinished;
        lastFinished = sample.finished();
        if (progress) {
            stalled = false;
            stallPatience = FIRST_STALL_NANOS;
            return false;
        }
        if (!stalled || sample.active() > mostActiveInStall) {
            stalled = true;
            stalledSince = sample.now();
            mostActiveInStall = sample.active();
        }
        if (sample.now() - stalledSince < stallPatience) {
            return false;
        }
        stalledSince = sample.now();
        stallPatience *= 2;
        return true;
    }
}
