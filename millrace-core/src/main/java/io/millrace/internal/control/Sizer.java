package io.millrace.internal.control;

import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.sizing.AdaptiveSizing;
import io.millrace.internal.sizing.Decision;
import io.millrace.internal.sizing.LoadSample;
import io.millrace.internal.sizing.SizingStrategy;
import io.millrace.internal.sizing.Usage;
import io.millrace.internal.sizing.WatermarkSizing;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Retirement;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The supervisor's part in sizing: it samples the load, carries out the strategy, and finds urgent work a thread. */
public final class Sizer {
    static final long WATCHFUL_TICK_NANOS = 4_000_000;

    /** Looking at the workers may take one part in this many of a core. */
    private static final int TICK_TO_CENSUS = 12;

    /** The rest of a tick also takes longer with each worker. */
    private static final long TICK_NANOS_A_WORKER = 20_000;

    /** For a pool that can only shrink: it is at its maximum, or still starting the threads of its last step. */
    private static final long SLOW_SAMPLE_NANOS_A_WORKER = 100_000;

    /** After so long a backlog of short computations, looking at the workers at every tick only slows them. */
    private static final long LONG_SPELL_NANOS = 100_000_000;

    private static final long SPELL_SAMPLE_NANOS = 15_000_000;
    private static final long RAMP_NANOS = 20_000_000;
    private static final long LATE_TIMER_NANOS = 20_000_000;

    private final PoolContext context;
    private final Scheduler scheduler;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final Groups groups;
    private final IdleWorkers idle;
    private final ThreadProbe probe = ThreadProbe.forThisSystem();
    private final Census census;
    private final SeparateGroups separateGroups;
    private final Gauges gauges = new Gauges();
    private @Nullable Sizing sizing;
    private SizingStrategy strategy = SizingStrategy.PASSIVE;

    /** The position of the oldest HIGH task, or -1 if none waited at the last tick. */
    private long urgentHead = -1;

    private long urgentSince;

    /** How many more workers the last step of growth may wake. */
    private long owedWorkers;

    private long sampledAt = System.nanoTime();
    private long grewAt = sampledAt;
    private long computingSince = sampledAt;
    private long arrived;
    private long lastCensusNanos;
    private long affordableNanos;
    private boolean turnedAway;

    public Sizer(
            PoolContext context,
            Scheduler scheduler,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Groups groups,
            WorkerSamples samples) {
        this.context = context;
        this.scheduler = scheduler;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.groups = groups;
        census = new Census(probe, samples, false);
        separateGroups = new SeparateGroups(groups, idle, context.cores, () -> new Census(probe, samples, true));
    }

    /** Returns how long the next tick may wait. */
    long tick(long now) {
        LiveSettings settings = context.settings();
        boolean urgent = serveUrgentWork(now);
        serveLateTimer(now);
        turnedAway &= settings.maxThreads > settings.minThreads;
        long slowest = LiveSettings.FOREVER;
        if (settings.maxThreads > settings.minThreads) {
            slowest = resize(settings, now);
        } else {
            separateGroups.reset();
        }
        wakeOwedWorkers();
        if (queues.hasRoomWaiters() && idle.hasThreadToOffer()) {
            queues.offerRoom(); // The target has risen, or the pause after a failed start is over.
        }
        return urgent || owedWorkers > 0 ? Supervisor.TICK_NANOS : slowest;
    }

    private long resize(LiveSettings settings, long now) {
        Sizing current = settings.config.sizing();
        if (!current.equals(sizing)) {
            sizing = current;
            strategy = strategyFor(current);
            separateGroups.reset();
        }
        boolean adaptive = current.kind() == Sizing.Kind.ADAPTIVE;
        int target = idle.target();
        boolean cannotGrow = target >= settings.sizedThreads || owedWorkers > 0;
        if (adaptive && cannotGrow && now - sampledAt < SLOW_SAMPLE_NANOS_A_WORKER * census.active) {
            return LiveSettings.FOREVER;
        }
        if (adaptive && sampledAt - computingSince > LONG_SPELL_NANOS && now - sampledAt < SPELL_SAMPLE_NANOS) {
            return WATCHFUL_TICK_NANOS;
        }
        boolean watched = now - sampledAt < LONG_SPELL_NANOS;
        sampledAt = now;
        turnedAway = idle.takeTurnedAway();
        long queued = countStartable() + (turnedAway ? 1 : 0);
        if (!adaptive && queued > 0 && queues.hasRoomWaiters()) {
            queued = Long.MAX_VALUE; // A full queue is above any watermark, even one beyond its capacity.
        }
        Worker[] all = workers.all();
        Worker[] own = separateGroups.tick(all, settings, now);
        target = idle.target(); // Workers that have just left the sizing took their part of it.
        Decision decision = strategy.decide(sample(own, settings, adaptive, target, queued));
        probe.forgetRetired(all.length);
        boolean computes = queued > 0 && own == all && census.blocked == 0 && census.longRunning == 0;
        computingSince = computes && watched ? computingSince : now;
        grewAt = decision.target() > target ? now : grewAt;
        carryOut(decision, queued, current, settings);
        if (strategy.isLimitedByLine() && separateGroups.separate(own, census, now)) {
            strategy = strategyFor(current); // What it has learnt is about tasks that are no longer its own.
        }
        if (current.kind() == Sizing.Kind.WATERMARKS) {
            return LiveSettings.nanos(current.interval()) / 4;
        }
        if (!adaptive || census.blocked >= settings.sizedThreads) {
            return LiveSettings.FOREVER;
        }
        if (census.blocked == 0 || queued == 0) {
            return Math.max(affordableNanos, strategy.expectedBurst() > target ? 0 : WATCHFUL_TICK_NANOS);
        }
        // While the pool grows, cores stand idle and each tick counts.
        return now - grewAt < RAMP_NANOS ? TICK_NANOS_A_WORKER * census.active : affordableNanos;
    }

    private LoadSample sample(Worker[] own, LiveSettings settings, boolean adaptive, int target, long queued) {
        long now = System.nanoTime(); // On a busy machine, the start of the tick may be long ago.
        boolean grown = target > settings.baseThreads;
        // Reading a stack would only hold up the parked workers that are being woken, one by one, for the queue.
        long unserved = adaptive ? Math.max(0, queued - idle.countWakeable()) : 0;
        census.take(own, adaptive && (queued > 0 || grown), unserved, now);
        arrived = Math.max(arrived, countArrivals());
        long failed = context.counters.get(Outcome.FAILED);
        long censusNanos = System.nanoTime() - now;
        // One census may have been held up, so it takes two slow ones to slow the ticks.
        affordableNanos =
                Math.max(TICK_TO_CENSUS * Math.min(censusNanos, lastCensusNanos), TICK_NANOS_A_WORKER * census.active);
        lastCensusNanos = censusNanos;
        List<Usage> usage = adaptive && (queued > 0 || grown) ? gauges.read(census, workers.count(), now) : List.of();
        return census.toSample(settings, target, queued, arrived, failed, usage, now);
    }

    private long countArrivals() {
        long count = 0;
        for (LevelQueue level : queues.all) {
            count += countArrivals(level);
        }
        for (Group group : groups.all()) {
            // A declared group is given sizing of its own instead, if a line holds it up.
            for (int i = 0; i < queues.all.length && !group.declared; i++) {
                count += countArrivals(group.queue.level(queues.all[i].priority));
            }
        }
        return count;
    }

    /** A heartbeat is no sign of traffic, so timers are left out. */
    private static long countArrivals(LevelQueue level) {
        return level.countPassing() + level.lane.heldBeside() - level.due.tailIndex();
    }

    private SizingStrategy strategyFor(Sizing chosen) {
        return switch (chosen.kind()) {
            case ADAPTIVE -> new AdaptiveSizing(context.cores);
            case WATERMARKS -> new WatermarkSizing(chosen.low(), chosen.high(), LiveSettings.nanos(chosen.interval()));
            case WHEN_QUEUE_FULL, EAGER -> SizingStrategy.PASSIVE;
        };
    }

    private long countStartable() {
        return context.runState.isHalted() ? 0 : queues.countStartable();
    }

    private void carryOut(Decision decision, long queued, Sizing current, LiveSettings sampledUnder) {
        Resize.Reason reason = switch (decision.cause()) {
            case UNCHANGED -> null;
            case BLOCKED_WORKERS, SURPLUS -> Resize.Reason.BLOCKED_WORKERS;
            case STALLED -> Resize.Reason.STALLED;
            case HIGH_WATERMARK -> Resize.Reason.HIGH_WATERMARK;
            case LOW_WATERMARK -> Resize.Reason.LOW_WATERMARK;
        };
        idle.resize(
                sampledUnder,
                strategy.mostThatHelp(),
                strategy.expectedBurst(),
                decision.target(),
                reason == Resize.Reason.LOW_WATERMARK ? Resize.Reason.DEMAND : reason);
        if (reason == Resize.Reason.LOW_WATERMARK) {
            int most = Math.max(1, workers.count() / 2);
            Retirement.retireLongIdle(scheduler, most, LiveSettings.nanos(current.interval()), reason);
        } else if (reason != null) {
            owedWorkers = queued;
        }
    }

    /** On busy CPUs a thread takes a millisecond to start, so a large step is spread over ticks. */
    private void wakeOwedWorkers() {
        long began = System.nanoTime();
        while (owedWorkers > 0 && System.nanoTime() - began < WATCHFUL_TICK_NANOS) {
            owedWorkers = queues.hasWork() && idle.wakeAnother() ? owedWorkers - 1 : 0;
        }
    }

    /** Gives a spare thread to a HIGH task that has stood at the front for a tick. Returns whether one waits. */
    private boolean serveUrgentWork(long now) {
        if (!urgentWorkCouldHaveAThread()) {
            urgentHead = -1;
            return false;
        }
        LevelQueue high = queues.high;
        long head = high.departures();
        if (head != urgentHead) {
            urgentHead = head;
            urgentSince = now;
        } else if (now - urgentSince >= Supervisor.TICK_NANOS) {
            giveSpare(high);
        }
        return true;
    }

    /** A heartbeat must not wait for long tasks to end, so a timer that has been due for a while gets a spare too. */
    private void serveLateTimer(long now) {
        LevelQueue normal = queues.normal;
        if (normal.due.oldestWaitNanos(now) >= LATE_TIMER_NANOS && !context.runState.isPaused() && idle.maySpare()) {
            giveSpare(normal);
        }
    }

    private void giveSpare(LevelQueue level) {
        Worker spare = idle.reserve(Resize.Reason.URGENT_WORK);
        if (spare != null) {
            Object entry = null;
            try {
                entry = level.poll(spare::setHandOffDepth);
            } finally {
                spare.deliver(entry, level); // One that stayed reserved would keep the pool from terminating.
            }
        }
    }

    private boolean urgentWorkCouldHaveAThread() {
        return !queues.high.isEmpty() && !context.runState.isPaused() && idle.maySpare();
    }

    /** Closes the gap between a tick that saw no urgent work and the pause that follows it. */
    boolean hasUnseenUrgentWork() {
        return urgentHead < 0 && urgentWorkCouldHaveAThread();
    }

    /** Whether a step of growth has workers left to start. */
    boolean owesWorkers() {
        return owedWorkers > 0;
    }

    /** Whether the strategy needs ticks although no work waits. */
    boolean needsTicks() {
        return turnedAway || (context.settings().retiresEarly && workers.count() > context.settings().minThreads);
    }

    void rest() {
        census.rest();
        probe.close();
        separateGroups.reset();
        idle.setMostThatHelp(SizingStrategy.NO_LIMIT);
        turnedAway = false;
        urgentHead = -1;
        owedWorkers = 0;
    }
}
