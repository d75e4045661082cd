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

    private static final long RAMP_NANOS = 10_000_000;

    private final int cores;
    private final GrowthGate gate;
    private final LineGuard lines = new LineGuard();
    private final Map<Usage.Resource, ShortageGuard> shortages = new EnumMap<>(Usage.Resource.class);
    private final BusyCores busyCores;
    private final StallDetector stalls = new StallDetector();

    private int shortSamples;
    private int lastRunnable;
    private long rampUntil;
    private boolean hasGrown;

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
        applyLimits(sample);
        int needed = busyCores.observe(sample);
        if (busyCores.areSaturated()) {
            mostThatHelp = sample.base();
        }
        double meanRunnable = (lastRunnable + sample.runnable()) / 2.0;
        lastRunnable = sample.runnable();
        boolean wantsThreads = sample.queued() > 0 && sample.blocked() > 0 && sample.runnable() < cores;
        shortSamples = wantsThreads ? shortSamples + 1 : 0;

        if (stalls.wantsAWorker(sample)) {
            return new Decision(stalls.granted(), Cause.STALLED);
        }
        // One sample can catch a worker in a page fault or at a safepoint, so it takes two in a row to begin.
        boolean sure = shortSamples >= (hasGrown && rampUntil - sample.now() > 0 ? 1 : 2);
        if (sure && sample.active() >= sample.target() && sample.active() < reach) {
            return grow(sample, meanRunnable);
        }
        int allowed = Math.min(Math.min(needed, ceiling), Math.max(reach, sample.active()));
        allowed = Math.max(allowed, Math.max(sample.base(), stalls.granted()));
        return allowed < sample.target() ? new Decision(allowed, Cause.SURPLUS) : Decision.keep(sample);
    }

    @Override
    public int mostThatHelp() {
        return mostThatHelp;
    }

    private void applyLimits(LoadSample sample) {
        int worthHaving = gate.ceiling(sample);
        lines.observe(sample);
        ceiling = Math.min(worthHaving, lines.ceiling());
        reach = lines.forbidsGrowth() ? sample.active() : NO_LIMIT;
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
        reach = Math.min(reach, ceiling);
    }

    /** A step adds at most one worker for each that is blocked, which bounds the line that it can make. */
    private Decision grow(LoadSample sample, double meanRunnable) {
        hasGrown = true;
        rampUntil = sample.now() + RAMP_NANOS;
        int idleCores = cores - sample.runnable();
        // Little's law: so many blocked workers keep so many running. Half a worker is added for the luck of the draw.
        double wanted = (cores - meanRunnable) * sample.blocked() / (meanRunnable + 0.5);
        int step = Math.min(sample.blocked(), Math.max(idleCores, (int) wanted));
        return new Decision(Math.min(reach, sample.active() + step), Cause.BLOCKED_WORKERS);
    }
}
