package io.millrace.internal.inspect;

import static java.util.Objects.requireNonNull;

import io.millrace.Diagnosis;
import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.diagnosis.Diagnoser;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.History;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Recorder;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.evidence.Thresholds;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the snapshots from which {@link Diagnoser} makes findings, of the whole pool and of each {@link Workload}, and
 * remembers what takes two looks to know. Any thread may call it. No user code runs under its lock, but for a tenant's
 * {@code equals}.
 *
 * <p>Samples are too few ever to be compiled, so their code uses plain loops: a stream costs the interpreter several times
 * as much, and a new JVM half a millisecond for each lambda.
 */
public final class DiagnosisSampler {
    private final PoolContext context;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Keys keys;
    private final Groups groups;
    private final StatsReader statsReader;
    private final Timers timers;

    /** A field, since the listing holds it weakly. */
    @SuppressWarnings("FieldCanBeLocal")
    private final BooleanSupplier isIdle;

    private final OpenPools.Entry listing;

    // Guarded by this object's lock.
    private final Recorder recorder = new Recorder();
    private final Workload ungrouped;
    private final Map<Group, Workload> ofGroups = new HashMap<>();
    private List<Workload> inUse = List.of();
    private Map<Worker, Activity> activities = Map.of();
    private boolean sampling;
    private @Nullable Diagnoser diagnoser;

    private record Facts(PoolFacts whole, List<PoolFacts> workloads) {}

    /** What was seen of one workload, to be worked on outside the lock. */
    private record Look(
            Workload workload,
            @Nullable Group group,
            Sample sample,
            Map<RunningTask, RunTracker.Run> runs,
            Map<RunningTask, Activity> activities) {
        ThreadInspector threads() {
            return new ThreadInspector(runs, activities, sample.at());
        }
    }

    public DiagnosisSampler(
            PoolContext context,
            RunQueues queues,
            IdleWorkers idle,
            Keys keys,
            Groups groups,
            Timers timers,
            StatsReader statsReader) {
        this.context = context;
        this.queues = queues;
        this.idle = idle;
        this.keys = keys;
        this.groups = groups;
        this.timers = timers;
        this.statsReader = statsReader;
        ungrouped = new Workload(null, context, queues, timers);
        isIdle = this::isPoolIdle;
        listing = OpenPools.add(context.name, isIdle);
    }

    private boolean isPoolIdle() {
        return idle.allParked() && !timers.holdsTasks() && !groups.holdsTasks();
    }

    /** Made on first use, since a short program ends before the first sample. */
    private synchronized Diagnoser diagnoser() {
        if (diagnoser == null) {
            diagnoser = new Diagnoser();
        }
        return diagnoser;
    }

    /** For a pool that has been shut down, and so has not leaked. */
    public void noteShutdown() {
        listing.close();
    }

    /** Begins a stretch of samples without gaps. It does little, since a task has just been started. */
    synchronized void beginSampling() {
        long now = System.nanoTime();
        sampling = true;
        recorder.begin(now);
        for (Workload workload : inUse) {
            resume(workload, now);
        }
        followRuns(now);
    }

    private void resume(Workload workload, long now) {
        workload.runs.resume(now);
        if (sampling) {
            workload.recorder.begin(now);
        }
    }

    synchronized void endSampling(Sample last) {
        sampling = false;
        recorder.end(last);
        for (Workload workload : inUse) {
            if (workload.last != null) {
                workload.recorder.end(workload.last);
            }
        }
    }

    /** Takes a sample, and keeps it if one is due. */
    Sample record() {
        Thresholds times = thresholds();
        Sample sample;
        List<Look> looks;
        synchronized (this) {
            sample = takeSample();
            looks = looks();
            if (recorder.keep(sample, times)) {
                context.failures.periodic.forgetOverrun();
            }
            for (Look look : looks) {
                Workload workload = look.workload();
                boolean unused = workload.recorder.keep(look.sample(), times);
                if (sample.at() - workload.activeAt > times.hold()) {
                    workload.dormant = true;
                    workload.recorder.endUnchanged();
                }
            }
        }
        for (Look look : looks) {
            diagnoser().watch(look.workload().name(), look.sample(), times, look::threads);
        }
        return sample;
    }

    /** Whether work has waited for a thread, or a shutdown has waited, for the time of a stall with no run ending. */
    synchronized boolean isStalled() {
        return recorder.isStalled(System.nanoTime(), thresholds());
    }

    /** The tasks in progress now: all those on workers, and the longest-running of those on virtual threads. */
    synchronized Map<RunningTask, RunTracker.Run> runs() {
        followRuns(System.nanoTime());
        Map<RunningTask, RunTracker.Run> all = new HashMap<>();
        inUse.forEach(workload -> all.putAll(workload.runs.runs()));
        return all;
    }

    boolean holdsFindings() {
        return diagnoser().holdsFindings();
    }

    public Diagnosis diagnose() {
        Facts facts = gather();
        return diagnoser().diagnose(facts.whole(), facts.workloads());
    }

    void refreshHeldFindings() {
        Facts facts = gather();
        diagnoser().refresh(facts.whole(), facts.workloads());
    }

    private Facts gather() {
        Thresholds times = thresholds();
        History history;
        List<Look> looks;
        List<History> histories;
        synchronized (this) {
            history = recorder.history(takeSample(), times);
            looks = looks();
            histories = looks.stream()
                    .map(look -> look.workload().recorder.history(look.sample(), times))
                    .toList();
        }
        long now = history.now().at();
        PoolFacts.Lifecycle lifecycle = new PoolFacts.Lifecycle(
                context.runState.state(),
                context.runState.isPaused(),
                context.runState.shutDownFor(now),
                Stream.of(groups.all())
                        .mapToLong(group -> group.counters.sinceRefusalAfterShutdown(now))
                        .reduce(context.counters.sinceRefusalAfterShutdown(now), Math::min));
        List<ThreadInspector> threads = looks.stream().map(Look::threads).toList();
        List<PoolFacts> workloads = new ArrayList<>();
        for (int i = 0; i < looks.size(); i++) {
            workloads.add(facts(looks.get(i), times, lifecycle, histories.get(i), threads.get(i)));
        }
        return new Facts(facts(null, times, lifecycle, history, ThreadInspector.union(threads)), workloads);
    }

    /** With no look at a workload, those of the whole pool. */
    private PoolFacts facts(
            @Nullable Look look,
            Thresholds times,
            PoolFacts.Lifecycle lifecycle,
            History history,
            ThreadSource threads) {
        GroupConfig config = look == null ? null : look.workload().config();
        Group group = look == null ? null : look.group();
        return new PoolFacts(
                context.settings().config,
                config,
                Instant.now(),
                context.cores,
                times,
                lifecycle,
                history,
                threads,
                () -> longestKey(config == null ? null : config.name()),
                () -> group == null ? null : largestTenant(group),
                look != null && config == null ? context.failures.periodic.deadSchedules() : List.of(),
                look == null ? listing.namesakes() : PoolFacts.Namesakes.FEW);
    }

    /** The workloads of the sample just taken. */
    private List<Look> looks() {
        List<Look> looks = new ArrayList<>();
        for (Workload workload : inUse) {
            Sample sample = requireNonNull(workload.last);
            looks.add(new Look(workload, workload.group, sample, workload.runs.runs(), workload.activities));
        }
        return looks;
    }

    private Thresholds thresholds() {
        PoolConfig config = context.settings().config;
        return new Thresholds(
                LiveSettings.nanos(config.diagnosisWindow()), LiveSettings.nanos(config.slowTaskThreshold()));
    }

    /** Finds the workloads that are in use, and what each of their threads is doing. */
    private void followRuns(long now) {
        activities = statsReader.activities();
        List<Workload> all = new ArrayList<>(List.of(ungrouped));
        for (Group group : groups.all()) {
            if (group.declared) {
                all.add(ofGroups.computeIfAbsent(group, first -> new Workload(group, context, queues, timers)));
            } else {
                ungrouped.group = group;
            }
        }
        Map<Workload, Map<RunningTask, Activity>> onWorkers = new HashMap<>();
        for (Map.Entry<Worker, Activity> busy : activities.entrySet()) {
            RunningTask task = new RunningTask.OnWorker(busy.getKey());
            Workload workload = ofGroups.getOrDefault(task.group(), ungrouped);
            Map<RunningTask, Activity> tasks = onWorkers.get(workload);
            if (tasks == null) {
                tasks = new LinkedHashMap<>();
                onWorkers.put(workload, tasks);
            }
            tasks.put(task, busy.getValue());
        }
        List<Workload> awake = new ArrayList<>();
        for (Workload workload : all) {
            if (workload.isActive()) {
                workload.activeAt = now;
                if (workload.dormant) {
                    workload.dormant = false;
                    resume(workload, now);
                }
            }
            if (!workload.dormant) {
                awake.add(workload);
                workload.follow(onWorkers.getOrDefault(workload, Map.of()), now);
            }
        }
        inUse = awake;
    }

    /** Samples each workload that is in use, and returns the sample of the whole pool. */
    private Sample takeSample() {
        long now = System.nanoTime();
        followRuns(now);
        PoolStats stats = statsReader.read(activities);
        boolean virtual = context.settings().config.virtualThreads();
        Sample.PoolThreads threads = new Sample.PoolThreads(
                virtual ? context.settings().config.maxConcurrency() : statsReader.currentMaximum(),
                virtual ? stats.threads() : statsReader.countWorkers(),
                virtual ? stats.busyThreads() : activities.size(),
                stats.busyThreads() - stats.blockedThreads());
        Holdup holdup = Holdup.NONE;
        for (Workload workload : inUse) {
            PoolStats own = ofGroups.isEmpty() ? stats : statsReader.read(workload);
            Holdup its = workload.sample(now, own, threads).holdup();
            // What waits for its group's limit, or for the group's own virtual threads, is no stall of the pool.
            boolean sharesThreads = virtual || workload.declared == null || !workload.declared.virtual;
            if (its == Holdup.THREAD
                    ? sharesThreads
                    : its == Holdup.KEY && holdup == Holdup.NONE && workload == ungrouped) {
                holdup = its;
            }
        }
        Sample sample = whole(stats, virtual, new Sample.Supply(holdup, Integer.MAX_VALUE, 0, threads));
        boolean shutdownWaits = context.runState.state() != PoolState.RUNNING && stats.busyThreads() > 0;
        recorder.noteProgress(sample, holdup != Holdup.NONE || shutdownWaits);
        return sample;
    }

    /** What only the rules about one workload read is left as it is for the tasks in no group. */
    private Sample whole(PoolStats stats, boolean virtual, Sample.Supply supply) {
        Sample own = requireNonNull(ungrouped.last);
        long finished = own.finished();
        Map<Reason, Long> refused = new EnumMap<>(own.refusals());
        for (Workload workload : ofGroups.values()) {
            if (workload.last != null) {
                finished += workload.last.finished();
                workload.last.refusals().forEach((reason, count) -> refused.merge(reason, count, Long::sum));
            }
        }
        List<Sample.Queue> levels = new ArrayList<>(own.queues());
        for (Workload workload : inUse) {
            for (int i = 0; workload != ungrouped && i < levels.size(); i++) {
                levels.set(
                        i,
                        levels.get(i)
                                .plus(requireNonNull(workload.last).queues().get(i)));
            }
        }
        return new Sample(
                own.at(),
                stats,
                virtual ? finished : idle.finishedRuns(),
                levels,
                refused,
                own.workers(),
                own.failures(),
                own.timers(),
                supply);
    }

    private PoolFacts.@Nullable KeyBacklog longestKey(@Nullable String group) {
        KeyQueue longest = keys.longest(group);
        return longest == null ? null : new PoolFacts.KeyBacklog(longest.describeKey(), longest.size() - 1L);
    }

    private static PoolFacts.@Nullable KeyBacklog largestTenant(Group group) {
        return group.queue
                .sorter
                .largestTenant()
                .map(tenant -> new PoolFacts.KeyBacklog(tenant.getKey().toString(), tenant.getValue()))
                .orElse(null);
    }
}
