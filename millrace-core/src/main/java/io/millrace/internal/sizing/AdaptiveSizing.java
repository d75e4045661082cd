package io.millrace.internal.sizing;

import io.millrace.internal.sizing.Decision.Cause;
import java.util.EnumMap;
import java.util.Map;

/**
 * Aims at one worker a core that is able to run. Blocked workers are replaced while work waits, as far as three rules
 * allow: {@link GrowthGate} asks whether it pays, {@link LineGuard} whether it only lengthens a line, and
 * {@link ShortageGuard} whether there is enough memory. When more than one a core can run, the surplus stands down.
 *
 * <p>A worker that is ready but has no CPU counts as able to run. So the pool does not grow because it computes, shares
 * its CPUs or is capped by a container.
 */
public final class AdaptiveSizing implements SizingStrategy {
    /** How long no task may start before a thread is added; also what makes a task long-running. */
    public static final long FIRST_STALL_NANOS = 500_000_000;

    private static final long BRIEF_TASK_NANOS = 20_000_000;

    private final int cores;
    private final GrowthGate gate;
    private final LineGuard lines = new LineGuard();
    private final Map<Usage.Resource, ShortageGuard> shortages = new EnumMap<>(Usage.Resource.class);
    private final BusyCores busyCores;
    private final StallDetector stalls = new StallDetector();

    /** About the longest that blocked tasks have lately taken. A pause of that length is no standstill. */
    private long taskNanos;

    private long lastAt;
    private boolean wasBlocked;
    private int shortSamples;
    private int lastRunnable;

    /** Workers beyond this stand down. */
    private int ceiling;

    /** No worker is added beyond this. */
    private int reach;

    private int mostThatHelp = NO_LIMIT;

    public AdaptiveSizing(int cores) {
        this.cores = cores;
        this.gate = new GrowthGate(cores);
        this.busyCores = new BusyCores(cores);
    }

    /** How many workers a load of which nothing is known may have. */
    public static int credit(int cores) {
        return GrowthGate.creditFor(cores);
    }

    @Override
    public Decision decide(LoadSample sample) {
        followTaskTime(sample);
        applyLimits(sample);
        int needed = busyCores.observe(sample);
        if (busyCores.areSaturated()) {
            mostThatHelp = sample.base();
        }
        double meanRunnable = (lastRunnable + sample.runnable()) / 2.0;
        lastRunnable = Math.min(cores, sample.runnable());
        boolean wantsThreads = sample.queued() > 0 && sample.blocked() > 0 && sample.runnable() < cores;
        shortSamples = wantsThreads ? shortSamples + 1 : 0;

        if (stalls.wantsAWorker(sample, sample.runnable() < cores ? 2 * taskNanos : 0)) {
            return new Decision(stalls.granted(), Cause.STALLED);
        }
        // One sample can catch a worker in a page fault or at a safepoint, so it takes two in a row to begin.
        boolean sure = shortSamples >= (sample.blocked() > sample.base() ? 1 : 2);
        int wanted = sure ? Math.min(reach, sample.active() + step(sample, meanRunnable)) : 0;
        if (wanted > Math.max(sample.target(), sample.active())) {
            return new Decision(wanted, Cause.BLOCKED_WORKERS);
        }
        int allowed = Math.max(Math.min(needed, ceiling), Math.max(sample.base(), stalls.granted()));
        return allowed < sample.target() ? new Decision(allowed, Cause.SURPLUS) : Decision.keep(sample);
    }

    @Override
    public int mostThatHelp() {
        return mostThatHelp;
    }

    private void followTaskTime(LoadSample sample) {
        // After a pause in the samples, nobody knows when a task ended, nor what kind of task comes next.
        if (sample.now() - lastAt > FIRST_STALL_NANOS) {
            taskNanos = 0;
        } else if (sample.waits().moved() && wasBlocked) {
            taskNanos = Math.max(sample.waits().longestEnded(), taskNanos - taskNanos / 8);
        }
        lastAt = sample.now();
        wasBlocked = sample.blocked() > 0;
    }

    private void applyLimits(LoadSample sample) {
        int worthHaving = gate.ceiling(sample, taskNanos);
        lines.observe(sample, taskNanos);
        ceiling = Math.min(worthHaving, lines.ceiling());
        reach = NO_LIMIT;
        mostThatHelp = Math.min(gate.isProven() ? worthHaving : NO_LIMIT, lines.ceiling());
        if (lines.isCertain()) {
            mostThatHelp = Math.min(mostThatHelp, sample.base());
        }
        for (Usage usage : sample.usage()) {
            ShortageGuard guard = shortages.computeIfAbsent(usage.resource(), resource -> new ShortageGuard());
            guard.observe(usage, sample.base(), sample.now());
            // The JDK keeps a direct buffer for each thread, awake or not, so waking one that exists costs none.
            boolean perThread = usage.resource() == Usage.Resource.DIRECT_MEMORY;
            int affordable = perThread ? Math.max(guard.affordable(), usage.holders()) : guard.affordable();
            reach = Math.min(reach, affordable);
            ceiling = guard.isOverdrawn() ? Math.min(ceiling, affordable) : ceiling;
            mostThatHelp = guard.isMeasured() ? Math.min(mostThatHelp, affordable) : mostThatHelp;
        }
        // Workers that were allowed, and have not been woken yet, no longer are.
        ceiling = Math.min(ceiling, Math.max(sample.active(), lines.persists() ? 0 : reach));
        reach = Math.min(Math.min(reach, lines.reach()), ceiling);
    }

    /** A step adds at most one worker for each that is blocked, which bounds the line that it can make. */
    private int step(LoadSample sample, double meanRunnable) {
        int idleCores = cores - sample.runnable();
        // Little's law: so many blocked workers keep so many running. Half a worker is added for the luck of the draw.
        double wanted = (cores - meanRunnable) * sample.blocked() / (meanRunnable + 0.5);
        // Behind brief tasks, even a longer line is soon through.
        int most = sample.blocked() * (taskNanos > 0 && taskNanos < BRIEF_TASK_NANOS ? 3 : 1);
        return Math.min(most, Math.max(idleCores, (int) wanted));
    }
}
