package io.millrace.internal.inspect;

import io.millrace.Diagnosis;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.diagnosis.Diagnoser;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.History;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Recorder;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.evidence.Thresholds;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes the snapshots from which {@link Diagnoser} makes findings, and remembers what takes two looks to know. Any
 * thread may call it. No user code runs under its lock.
 */
public final class DiagnosisSampler {
    private final PoolContext context;

    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Keys keys;
    private final StatsReader statsReader;

    private final Timers timers;
    private final Diagnoser diagnoser = new Diagnoser();

    /** A field, since the listing holds it weakly. */
    @SuppressWarnings("FieldCanBeLocal")
    private final BooleanSupplier isIdle;

    private final OpenPools.Entry listing;

    // Guarded by this object's lock.
    private final Recorder recorder = new Recorder();
    private final RunTracker<Worker> runs = new RunTracker<>();
    private Map<Worker, Activity> activities = Map.of();

    public DiagnosisSampler(
            PoolContext context,
            RunQueues queues,
            IdleWorkers idle,
            Keys keys,
            Timers timers,
            StatsReader statsReader) {
        this.context = context;

        this.queues = queues;
        this.idle = idle;
        this.keys = keys;
        this.timers = timers;
        this.statsReader = statsReader;
        isIdle = () -> idle.allParked() && !timers.holdsTasks();
        listing = OpenPools.add(context.name, isIdle);
    }

    /** For a pool that has been shut down, and so has not leaked. */
    public void noteShutdown() {
        listing.close();
    }

    /** Begins a stretch of samples without gaps. It does little, since a task has just been started. */
    synchronized void beginSampling() {
        long now = System.nanoTime();
        recorder.begin(now);
        runs.resume(now);
        Sample.Workers unused = followRuns(now);
    }

    synchronized void endSampling(Sample last) {
        recorder.end(last);
    }

    /** Takes a sample, and keeps it if one is due. */
    Sample record() {
        Thresholds times = thresholds();
        Sample sample;
        Supplier<ThreadSource> threads;
        synchronized (this) {
            sample = takeSample();
            threads = threadsAt(sample.at());
            if (recorder.keep(sample, times)) {
                context.failures.periodic.forgetOverrun();
            }
        }
        diagnoser.watch(sample, times, threads);
        return sample;
    }

    /** Whether work has waited, or a shutdown has, for the time of a stall with no run ending. */
    synchronized boolean isStalled() {
        return recorder.isStalled(System.nanoTime(), thresholds());
    }

    /** The tasks in progress now. */
    synchronized Map<Worker, RunTracker.Run> runs() {
        Sample.Workers unused = followRuns(System.nanoTime());
        return runs.runs();
    }

    boolean holdsFindings() {
        return diagnoser.holdsFindings();
    }

    public Diagnosis diagnose() {
        Thresholds times = thresholds();
        History history;
        Supplier<ThreadSource> threads;
        synchronized (this) {
            history = recorder.history(takeSample(), times);
            threads = threadsAt(history.now().at());
        }
        long now = history.now().at();
        return diagnoser.diagnose(new PoolFacts(
                context.settings().config,
                Instant.now(),
                context.cores,
                times,
                new PoolFacts.Lifecycle(
                        context.runState.state(),
                        context.runState.isPaused(),
                        context.runState.shutDownFor(now),
                        context.counters.sinceRefusalAfterShutdown(now)),
                history,
                threads.get(),
                this::longestKey,
                context.failures.periodic.deadSchedules(),
                listing.namesakes()));
    }

    /** The workers of the sample just taken, to be asked about outside the lock. */
    private Supplier<ThreadSource> threadsAt(long now) {
        Map<Worker, RunTracker.Run> inProgress = runs.runs();
        Map<Worker, Activity> doing = activities;
        return () -> new ThreadInspector(inProgress, doing, now);
    }

    private Thresholds thresholds() {
        PoolConfig config = context.settings().config;
        return new Thresholds(
                LiveSettings.nanos(config.diagnosisWindow()), LiveSettings.nanos(config.slowTaskThreshold()));
    }

    private Sample takeSample() {
        long now = System.nanoTime();
        Sample.Workers workers = followRuns(now);
        PoolStats stats = statsReader.read(activities);
        long finished = idle.finishedRuns();
        List<Sample.Queue> levels = new ArrayList<>();
        long timersLeft = timers.cancelledTasks(context.counters);
        long timerWait = 0;
        for (LevelQueue level : queues.all) {
            levels.add(new Sample.Queue(
                    level.lane.tailIndex(),
                    level.departures(),
                    level.countHeldByKeys(),
                    level.waiters.count(),
                    level.oldestWaitNanos(now)));
            timersLeft += level.due.tailIndex();
            timerWait = Math.max(timerWait, level.due.oldestWaitNanos(now));
        }
        Map<Reason, Long> refused = new EnumMap<>(Reason.class);
        for (Reason reason : Reason.values()) {
            refused.put(reason, context.counters.refusals(reason));
        }
        Sample sample = new Sample(
                now,
                stats,
                finished,
                levels,
                refused,
                workers,
                context.failures.recent.read(),
                new Sample.Timers(timersLeft, timerWait, context.failures.periodic.overrun()));
        boolean shutdownWaits = context.runState.state() != PoolState.RUNNING && !activities.isEmpty();
        recorder.noteProgress(sample, sample.workWaits() || shutdownWaits);
        return sample;
    }

    private Sample.Workers followRuns(long now) {
        activities = statsReader.activities();
        Map<Worker, RunTracker.Reading> readings = new HashMap<>();
        activities.forEach((worker, activity) ->
                readings.put(worker, new RunTracker.Reading(worker.picker.finished(), activity, worker.longLived)));
        return runs.update(readings, now);
    }

    private PoolFacts.@Nullable KeyBacklog longestKey() {
        KeyQueue longest = keys.longest();
        return longest == null ? null : new PoolFacts.KeyBacklog(longest.describeKey(), longest.size() - 1L);
    }
}
