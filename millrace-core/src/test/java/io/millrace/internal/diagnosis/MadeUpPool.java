package io.millrace.internal.diagnosis;

import io.millrace.Finding;
import io.millrace.Finding.Kind;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Recorder;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSource;
import io.millrace.internal.evidence.Thresholds;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;

/** A pool whose figures are functions of the tick, at four ticks a second under the default window. It has no threads. */
final class MadeUpPool implements ThreadSource {
    static final long SECOND = 1_000_000_000;
    static final int TICKS_A_WINDOW = 40;
    static final Thresholds TIMES = new Thresholds(10 * SECOND, 10 * SECOND);

    IntToLongFunction queued = tick -> 0;
    IntToLongFunction finished = tick -> 100L * tick;
    IntToLongFunction busy = tick -> 2;
    IntToLongFunction started = tick -> 2;
    IntToLongFunction atLocks = tick -> 0;
    IntToLongFunction borrowers = tick -> 0;
    IntToLongFunction refused = tick -> 0;
    IntToLongFunction failed = tick -> 0;
    IntToLongFunction oldestWait = tick -> 0;
    IntToLongFunction submitters = tick -> 0;
    IntToLongFunction blockedNanos = tick -> 0;
    IntToLongFunction timerWait = tick -> 0;
    IntFunction<Sample.Overrun> overrun = tick -> null;
    PoolConfig config = TaskPool.builder("made up").threads(2).toConfig();
    PoolFacts.Namesakes namesakes = PoolFacts.Namesakes.FEW;
    int watchedFrom;
    int peakThreads = 200;

    final List<ThreadFacts> workers = new ArrayList<>();
    Set<Long> deadlocked = Set.of();
    List<StackTraceElement> stack = List.of();
    boolean movedOn;
    int stacksTaken;

    private Recorder recorder = new Recorder();
    private Diagnoser diagnoser = new Diagnoser();
    private int next;

    void worker(long id, String lock, long ownerId, long runningNanos) {
        Thread.State state = lock == null ? Thread.State.RUNNABLE : Thread.State.BLOCKED;
        Activity activity = lock == null ? Activity.COMPUTING : Activity.AT_LOCK;
        var task = new ThreadFacts.Task("task " + id, false, false, runningNanos, lock != null, false, 0, false, null);
        workers.add(new ThreadFacts(id, "worker-" + id, state, activity, lock, ownerId, "worker-" + ownerId, task));
    }

    /** A thread at a lock of which no owner is known. */
    void standing(long id, Thread.State state, long runningNanos, long stoodNanos) {
        var task = new ThreadFacts.Task("task " + id, false, false, runningNanos, true, false, stoodNanos, false, null);
        workers.add(new ThreadFacts(id, "worker-" + id, state, Activity.AT_LOCK, "Object@1", -1, null, task));
    }

    /** The causes that a first diagnosis finds after one window. */
    List<Kind> found() {
        recorder = new Recorder();
        diagnoser = new Diagnoser();
        next = 0;
        return foundAt(TICKS_A_WINDOW);
    }

    List<Kind> foundAt(int tick) {
        return findingsAt(tick).stream().map(Finding::kind).toList();
    }

    /** Goes on to a later tick, and diagnoses there. */
    List<Finding> findingsAt(int tick) {
        for (; next <= tick; next++) {
            Sample sample = sample(next);
            if (next == watchedFrom) {
                recorder.begin(sample.at());
            }
            recorder.noteProgress(sample, sample.workWaits());
            if (next < tick) {
                recorder.keep(sample, TIMES);
                diagnoser.watch("", sample, TIMES, () -> this);
            }
        }
        next = tick;
        PoolFacts facts = new PoolFacts(
                config,
                null,
                Instant.EPOCH,
                4,
                TIMES,
                new PoolFacts.Lifecycle(PoolState.RUNNING, false, 0, Long.MAX_VALUE),
                recorder.history(sample(tick), TIMES),
                this,
                () -> null,
                () -> null,
                List.of(),
                namesakes);
        return diagnoser.diagnose(facts, List.of(facts)).findings();
    }

    private Sample sample(int tick) {
        long waiting = queued.applyAsLong(tick);
        long ended = finished.applyAsLong(tick);
        long threads = busy.applyAsLong(tick);
        long starts = started.applyAsLong(tick);
        PoolStats stats = (PoolStats) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {PoolStats.class},
                (proxy, method, args) -> switch (method.getName()) {
                    case "threads", "busyThreads", "blockedThreads" -> (Object) (int) threads;
                    case "queued" -> (Object) (args == null || args[0] == Priority.NORMAL ? waiting : 0L);
                    case "completed", "ended" -> (Object) ended;
                    case "accepted" -> (Object) (ended + waiting);
                    case "threadsStarted" -> (Object) starts;
                    case "peakThreads" -> (Object) peakThreads;
                    case "oldestWait" -> Duration.ZERO;
                    default -> (Object) 0L;
                });
        Sample.Queue empty = new Sample.Queue(0, 0, 0, 0, 0);
        Sample.Queue normal = new Sample.Queue(
                ended + waiting, ended, 0, (int) submitters.applyAsLong(tick), oldestWait.applyAsLong(tick));
        Sample.Count none = new Sample.Count(0, null);
        return new Sample(
                tick * SECOND / 4,
                stats,
                ended,
                List.of(empty, normal, empty),
                Map.of(Reason.QUEUE_FULL, refused.applyAsLong(tick)),
                new Sample.Workers(
                        (int) threads,
                        (int) atLocks.applyAsLong(tick),
                        (int) borrowers.applyAsLong(tick),
                        2L * tick,
                        blockedNanos.applyAsLong(tick)),
                new Sample.Failures(new Sample.Count(failed.applyAsLong(tick), null), none, none),
                new Sample.Timers(0, timerWait.applyAsLong(tick), overrun.apply(tick)),
                new Sample.Supply(
                        waiting > 0 || normal.waitingSubmitters() > 0 ? Holdup.THREAD : Holdup.NONE,
                        Integer.MAX_VALUE,
                        0,
                        new Sample.PoolThreads(config.maxConcurrency(), (int) threads, (int) threads, 0)));
    }

    @Override
    public List<ThreadFacts> busyWorkers() {
        return workers;
    }

    @Override
    public ThreadFacts thread(long id) {
        return workers.stream().filter(worker -> worker.id() == id).findAny().orElse(null);
    }

    @Override
    public boolean hasMovedOn(long id) {
        return movedOn;
    }

    @Override
    public Set<Long> deadlocked() {
        return deadlocked;
    }

    @Override
    public Map<Long, List<StackTraceElement>> stacks(List<Long> ids) {
        stacksTaken += ids.size();
        return ids.stream().collect(Collectors.toMap(id -> id, id -> stack));
    }
}
