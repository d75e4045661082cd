package io.millrace.internal.sizing;

import io.millrace.internal.sizing.Decision.Cause;

/**
 * Aims at one worker a core that is able to run. Blocked workers are replaced while work waits, as far as five guards
 * allow:
 *
 * <ul>
 *   <li>{@link ThroughputGuard}: do more workers finish more tasks?
 *   <li>{@link LineGuard}: would they only lengthen a line at a lock or a connection pool?
 *   <li>{@link RefusalGuard}: would their calls only be refused?
 *   <li>{@link ShortageGuard}: is there enough memory, going by what added workers took?
 *   <li>{@link UnknownTasksGuard}: might there be too little, for tasks of which none has ended yet?
 * </ul>
 *
 * <p>The first two overlook {@link HarmlessWaiters}.
 *
 * <p>{@link LongComputations} and, as a last resort, {@link StallDetector} add workers although none is blocked. When
 * too many can run, {@link BusyCores} has the surplus parked.
 *
 * <p>A worker that is ready but has no CPU counts as able to run. So sharing the CPUs, or a container's cap on them, is
 * not taken for blocking.
 */
public final class AdaptiveSizing implements SizingStrategy {
    /** A computation that has lasted this long is a long one. */
    public static final long LONG_TASK_NANOS = 20_000_000;

    /** Samples stop while no work waits. After a pause of this length, what comes is a new load. */
    private static final long NEW_LOAD_NANOS = 500_000_000;

    private static final long BRIEF_TASK_NANOS = 20_000_000;
    private static final long FROZEN_NANOS = 500_000_000;

    private final int cores;
    private final ThroughputGuard throughput;
    private final HarmlessWaiters harmless = new HarmlessWaiters();
    private LineGuard lines = new LineGuard();
    private final ShortageGuard[] shortages = new ShortageGuard[Usage.Resource.values().length];
    private final UnknownTasksGuard unknownTasks = new UnknownTasksGuard();
    private final RefusalGuard refusals = new RefusalGuard();
    private final Traffic traffic = new Traffic();
    private final BusyCores busyCores;
    private final LongComputations computations;
    private final RecentBurst recentBurst;
    private final StallDetector stalls = new StallDetector();

    /** About the longest that blocked tasks have lately taken. A pause of that length is no standstill. */
    private long taskNanos;

    private boolean started;
    private long lastAt;
    private boolean wasBlocked;
    private int samplesShortOfWorkers;
    private int lastRunnable;

    /** Workers beyond this park when their task ends. */
    private int ceiling;

    /** No worker is added beyond this. */
    private int growthLimit;

    /** How many workers there is enough memory for, and enough file descriptors. */
    private int affordable;

    private int mostThatHelp = NO_LIMIT;
    private int expectedBurst;
    private boolean limitedByLine;

    public AdaptiveSizing(int cores) {
        this.cores = cores;
        this.throughput = new ThroughputGuard(cores);
        this.busyCores = new BusyCores(cores);
        this.computations = new LongComputations(cores);
        this.recentBurst = new RecentBurst(2 * initialLimit(cores));
        for (int i = 0; i < shortages.length; i++) {
            shortages[i] = new ShortageGuard();
        }
    }

    /** How many workers a load of which nothing is known may have. */
    public static int initialLimit(int cores) {
        return ThroughputGuard.initialLimit(cores);
    }

    @Override
    public Decision decide(LoadSample sample) {
        long elapsed = sample.now() - lastAt;
        boolean first = !started || elapsed > NEW_LOAD_NANOS;
        started = true;
        lastAt = sample.now();
        followTaskTime(sample, first);
        computations.observe(sample, first, elapsed);
        int burst = recentBurst.sizeFor(sample);
        applyLimits(sample, first, burst);
        recentBurst.observe(sample, lines.isEstablished() || harmless.letsTasksPast());
        limitedByLine = lines.isEstablished()
                && sample.runnable() < cores
                && sample.active() - harmless.count() >= Math.min(lines.ceiling(), lines.growthLimit());
        expectedBurst = Math.min(growthLimit, recentBurst.sizeFor(sample));
        int needed = busyCores.observe(sample, computations);
        if (busyCores.areSaturated()) {
            mostThatHelp = sample.base();
        }

        int forBlocking = Math.min(growthLimit, sizeForBlocking(sample, burst));
        int forComputations = sample.base() + computations.extraWorkers();
        long usualPause = Math.max(lines.patienceNanos(), sample.runnable() < cores ? 2 * taskNanos : 0);
        if (stalls.wantsAWorker(sample, usualPause)) {
            return new Decision(stalls.granted(), Cause.STALLED);
        }
        if (forBlocking > Math.max(sample.target(), sample.active())) {
            return new Decision(forBlocking, Cause.BLOCKED_WORKERS);
        }
        if (sample.queued() > 0 && Math.min(forComputations, affordable) > sample.target()) {
            return new Decision(Math.min(forComputations, affordable), Cause.STALLED);
        }
        int allowed = Math.max(Math.min(needed, ceiling), Math.max(forComputations, stalls.granted()));
        return allowed < sample.target() ? new Decision(allowed, Cause.SURPLUS) : Decision.keep(sample);
    }

    @Override
    public int mostThatHelp() {
        return mostThatHelp;
    }

    @Override
    public boolean isLimitedByLine() {
        return limitedByLine;
    }

    @Override
    public int expectedBurst() {
        return expectedBurst;
    }

    private void followTaskTime(LoadSample sample, boolean first) {
        // After a pause in the samples, nobody knows when a task ended, nor what kind of task comes next.
        if (first) {
            taskNanos = 0;
        } else if (sample.waits().hasProgress() && wasBlocked) {
            taskNanos = Math.max(sample.waits().longestEnded(), taskNanos - taskNanos / 8);
        }
        wasBlocked = sample.blocked() > 0;
    }

    private void applyLimits(LoadSample sample, boolean first, int burst) {
        boolean steady = traffic.isSteady(sample);
        LoadSample rest = harmless.overlook(sample);
        if (harmless.foundConsumers() && rest.active() == 0) {
            lines = new LineGuard(); // It took them for a line.
        }
        lines.observe(rest, taskNanos, harmless);
        if (sample.waits().longestTimedWait() > FROZEN_NANOS) {
            throughput.forgetRates(rest); // They would measure the line, and the time-outs in it.
        }
        boolean wasRefused = refusals.limit() != NO_LIMIT;
        refusals.observe(sample);
        if (wasRefused && refusals.limit() == NO_LIMIT) {
            throughput.forgetLoad();
        }
        if (unknownTasks.isBinding() || sample.active() >= refusals.limit()) {
            throughput.skipLap(rest);
        }
        int worthwhile = withHarmless(throughput.ceiling(rest, taskNanos, burst, steady, unknownTasks.isBinding()));
        ceiling = Math.min(worthwhile, withHarmless(lines.ceiling()));
        mostThatHelp = throughput.isProven() ? ceiling : withHarmless(lines.ceiling());
        ceiling = Math.min(ceiling, refusals.limit());
        mostThatHelp = Math.min(mostThatHelp, refusals.limit());
        if (lines.isCertain()) {
            mostThatHelp = Math.min(mostThatHelp, sample.base());
        }
        applyShortages(sample);
        unknownTasks.observe(sample, first, steady || harmless.letsTasksPast(), affordable);
        growthLimit = Math.min(affordable, unknownTasks.limit());
        // Workers that were allowed, and have not been woken yet, no longer are.
        ceiling = Math.min(ceiling, Math.max(sample.active(), lines.persists() ? 0 : growthLimit));
        growthLimit = Math.min(Math.min(growthLimit, withHarmless(lines.growthLimit())), ceiling);
    }

    private int withHarmless(int workers) {
        return workers == NO_LIMIT ? NO_LIMIT : workers + harmless.count();
    }

    private void applyShortages(LoadSample sample) {
        affordable = NO_LIMIT;
        // Until a task has ended, those under way say how long one lasts at least.
        long lifetime = Math.max(taskNanos, sample.waits().medianAge());
        for (Usage usage : sample.usage()) {
            ShortageGuard guard = shortages[usage.resource().ordinal()];
            guard.observe(usage, sample.base(), lifetime, sample.now());
            // The JDK keeps a direct buffer for each thread, awake or not, so waking one that exists costs none.
            boolean perThread = usage.resource() == Usage.Resource.DIRECT_MEMORY;
            int workers = perThread ? Math.max(guard.affordable(), usage.holders()) : guard.affordable();
            affordable = Math.min(affordable, workers);
            ceiling = guard.isNearlyExhausted() ? Math.min(ceiling, workers) : ceiling;
            mostThatHelp = guard.isMeasured() ? Math.min(mostThatHelp, workers) : mostThatHelp;
        }
    }

    /** The size that would replace the blocked workers, or zero if they need no replacing. Must see every sample. */
    private int sizeForBlocking(LoadSample sample, int burst) {
        int runnable = Math.max(0, sample.runnable() - computations.extraWorkers());
        double meanRunnable = (lastRunnable + runnable) / 2.0;
        lastRunnable = Math.min(cores, runnable);
        boolean wantsThreads = sample.queued() > 0 && sample.blocked() > 0 && runnable < cores;
        samplesShortOfWorkers = wantsThreads ? samplesShortOfWorkers + 1 : 0;
        int remembered = wantsThreads && runnable == 0 ? burst : 0;
        // One sample can catch a worker in a page fault or at a safepoint, so it takes two in a row to begin.
        if (samplesShortOfWorkers < (sample.blocked() > sample.base() ? 1 : 2)) {
            return remembered;
        }
        // Little's law: so many blocked workers keep so many running. Half a worker is added for the luck of the draw.
        double wanted = (cores - meanRunnable) * sample.blocked() / (meanRunnable + 0.5);
        // At most one is added for each that is blocked, which bounds the line that a step can make. Behind brief
        // tasks, even a longer line is soon through.
        int most = sample.blocked() * (taskNanos > 0 && taskNanos < BRIEF_TASK_NANOS ? 3 : 1);
        return Math.max(remembered, sample.active() + Math.min(most, Math.max(cores - runnable, (int) wanted)));
    }
}
