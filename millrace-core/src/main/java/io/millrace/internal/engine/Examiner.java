package io.millrace.internal.engine;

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
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Takes the snapshots from which {@link Rules} makes findings, and remembers what takes two looks to know. Any thread
 * may call it. Its lock comes before all others of the engine, and no user code runs under it.
 */
final class Examiner {
    static final int SAMPLES_A_WINDOW = 40;

    private static final long NEVER = Long.MIN_VALUE;

    private final Engine engine;
    private final Map<Reason, LongAdder> refusals = new EnumMap<>(Reason.class);
    private volatile long shutDownAt = NEVER;
    private volatile long refusedAfterShutdownAt = NEVER;

    private final List<Sample> samples = new ArrayList<>();
    private Map<Worker, Run> runs = Map.of();
    private long watchedSince = NEVER;
    private long lastFinished;

    /** When work or a shutdown was first seen waiting, with no run ending since. */
    private long stalledSince = NEVER;

    /** The task that a worker began after finishing {@code finished} others, and when it was first seen. */
    record Run(long finished, long since) {}

    Examiner(Engine engine) {
        this.engine = engine;
        for (Reason reason : Reason.values()) {
            refusals.put(reason, new LongAdder());
        }
    }

    void countRefusal(Reason reason) {
        Objects.requireNonNull(refusals.get(reason)).increment();
        if (reason == Reason.SHUT_DOWN) {
            refusedAfterShutdownAt = System.nanoTime();
        }
    }

    /** Called under the lifecycle's lock. */
    void noteShutdown() {
        if (shutDownAt == NEVER) {
            shutDownAt = System.nanoTime();
        }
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

    Diagnosis diagnose() {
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
                engine.limits.config,
                Instant.now(),
                engine.cores,
                timescale(),
                new Situation.Life(
                        engine.lifecycle.state(),
                        engine.queues.has(RunQueues.PAUSED),
                        stalledFor,
                        shutDownAt == NEVER ? 0 : now - shutDownAt,
                        refusedAfterShutdownAt == NEVER ? Long.MAX_VALUE : now - refusedAfterShutdownAt),
                history,
                threads,
                this::longestKey));
    }

    private long stalledFor(long now) {
        return stalledSince == NEVER ? 0 : now - stalledSince;
    }

    private Timescale timescale() {
        PoolConfig config = engine.limits.config;
        return new Timescale(Limits.nanos(config.diagnosisWindow()), Limits.nanos(config.slowTaskThreshold()));
    }

    private Sample takeSample() {
        PoolStats stats = engine.pool.stats();
        long finished;
        synchronized (engine.idle) {
            finished = engine.workers.total().finished();
        }
        long now = System.nanoTime();
        noteRuns(now);
        List<Sample.Queue> queues = new ArrayList<>();
        for (Backlog backlog : engine.queues.all) {
            queues.add(new Sample.Queue(
                    backlog.departures(),
                    backlog.countHeldByKeys(),
                    backlog.waiters.count(),
                    backlog.oldestWaitNanos(now)));
        }
        Map<Reason, Long> refused = new EnumMap<>(Reason.class);
        refusals.forEach((reason, count) -> refused.put(reason, count.sum()));
        int atLocks = 0;
        for (Worker worker : runs.keySet()) {
            atLocks += ThreadInspector.waitsAtLock(worker.thread) ? 1 : 0;
        }
        Sample sample = new Sample(now, stats, finished, queues, refused, atLocks);
        boolean awaited = sample.workWaits() || (engine.lifecycle.state() != PoolState.RUNNING && !runs.isEmpty());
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
        for (Worker worker : engine.workers.all()) {
            if (worker.holdsTask()) {
                long finished = worker.picker.finished();
                Run known = runs.get(worker);
                current.put(worker, known != null && known.finished() == finished ? known : new Run(finished, now));
            }
        }
        runs = current;
    }

    private Situation.@Nullable KeyBacklog longestKey() {
        KeyQueue longest = engine.keys.longest();
        return longest == null ? null : new Situation.KeyBacklog(longest.describeKey(), longest.size() - 1L);
    }
}
