package io.millrace.internal.inspect;

import io.millrace.Diagnosis;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.diagnosis.History;
import io.millrace.internal.diagnosis.Rules;
import io.millrace.internal.diagnosis.Sample;
import io.millrace.internal.diagnosis.Situation;
import io.millrace.internal.diagnosis.Timescale;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes the snapshots from which {@link Rules} makes findings, and remembers what takes two looks to know. Any thread
 * may call it. Its lock comes before all others of the engine, and no user code runs under it.
 */
public final class DiagnosisSampler {
    static final int SAMPLES_A_WINDOW = 40;

    private static final long NEVER = Long.MIN_VALUE;

    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Keys keys;
    private final StatsReader statsReader;

    private final List<Sample> samples = new ArrayList<>();
    private Map<Worker, Run> runs = Map.of();
    private long watchedSince = NEVER;
    private long lastFinished;

    /** When work or a shutdown was first seen waiting, with no run ending since. */
    private long stalledSince = NEVER;

    /** The task that a worker began after finishing {@code finished} others, and when it was first seen. */
    record Run(long finished, long since) {}

    public DiagnosisSampler(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Keys keys,
            StatsReader statsReader) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.keys = keys;
        this.statsReader = statsReader;
    }

    /** Begins a stretch of samples without gaps. It does little, since a task has just been started. */
    synchronized void beginStretch() {
        watchedSince = System.nanoTime();
        noteRuns(watchedSince);
    }

    /** An idle pool is not sampled again, so its last sample is kept however soon it came. */
    synchronized void endStretch(Sample last) {
        if (samples.isEmpty() || samples.get(samples.size() - 1).at() != last.at()) {
            samples.add(last);
        }
        watchedSince = NEVER;
    }

    /** Takes a sample, and keeps it if one is due. */
    synchronized Sample record() {
        Sample sample = takeSample();
        long window = timescale().window();
        if (samples.isEmpty() || sample.at() - samples.get(samples.size() - 1).at() >= window / SAMPLES_A_WINDOW) {
            samples.add(sample);
        }
        while (samples.size() > 1 && sample.at() - samples.get(1).at() >= window) {
            samples.remove(0);
        }
        return sample;
    }

    /** Whether work has waited, or a shutdown has, for the time of a stall with no run ending. */
    synchronized boolean isStalled() {
        return stalledFor(System.nanoTime()) >= timescale().stall();
    }

    public Diagnosis diagnose() {
        History history;
        Map<Worker, Run> inProgress;
        long stalledFor;
        synchronized (this) {
            Sample now = takeSample();
            history = new History(samples, now, watchedSince == NEVER ? now.at() : watchedSince);
            inProgress = runs;
            stalledFor = stalledFor(now.at());
        }
        long now = history.now().at();
        ThreadInspector threads = new ThreadInspector(inProgress, now);
        return Rules.diagnose(new Situation(
                context.settings().config,
                Instant.now(),
                context.cores,
                timescale(),
                new Situation.Life(
                        context.runState.state(),
                        context.runState.isPaused(),
                        stalledFor,
                        context.runState.shutDownFor(now),
                        context.counters.sinceRefusalAfterShutdown(now)),
                history,
                threads,
                this::longestKey));
    }

    private long stalledFor(long now) {
        return stalledSince == NEVER ? 0 : now - stalledSince;
    }

    private Timescale timescale() {
        PoolConfig config = context.settings().config;
        return new Timescale(
                LiveSettings.nanos(config.diagnosisWindow()), LiveSettings.nanos(config.slowTaskThreshold()));
    }

    private Sample takeSample() {
        PoolStats stats = statsReader.read();
        long finished = idle.finishedRuns();
        long now = System.nanoTime();
        noteRuns(now);
        List<Sample.Queue> levels = new ArrayList<>();
        for (LevelQueue level : queues.all) {
            levels.add(new Sample.Queue(
                    level.departures(), level.countHeldByKeys(), level.waiters.count(), level.oldestWaitNanos(now)));
        }
        Map<Reason, Long> refused = new EnumMap<>(Reason.class);
        for (Reason reason : Reason.values()) {
            refused.put(reason, context.counters.refusals(reason));
        }
        int atLocks = 0;
        for (Worker worker : runs.keySet()) {
            atLocks += ThreadInspector.waitsAtLock(worker.thread) ? 1 : 0;
        }
        Sample sample = new Sample(now, stats, finished, levels, refused, atLocks);
        boolean awaited = sample.workWaits() || (context.runState.state() != PoolState.RUNNING && !runs.isEmpty());
        if (!awaited) {
            stalledSince = NEVER;
        } else if (finished != lastFinished || stalledSince == NEVER) {
            stalledSince = now;
        }
        lastFinished = finished;
        return sample;
    }

    private void noteRuns(long now) {
        Map<Worker, Run> current = new HashMap<>();
        for (Worker worker : workers.all()) {
            if (worker.holdsTask()) {
                long finished = worker.picker.finished();
                Run known = runs.get(worker);
                current.put(worker, known != null && known.finished() == finished ? known : new Run(finished, now));
            }
        }
        runs = current;
    }

    private Situation.@Nullable KeyBacklog longestKey() {
        KeyQueue longest = keys.longest();
        return longest == null ? null : new Situation.KeyBacklog(longest.describeKey(), longest.size() - 1L);
    }
}
