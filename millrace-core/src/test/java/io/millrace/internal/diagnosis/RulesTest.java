package io.millrace.internal.diagnosis;

import static io.millrace.Finding.Kind.DEADLOCK;
import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.LOCK_CONTENTION;
import static io.millrace.Finding.Kind.REFUSALS;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.THREAD_CHURN;
import static io.millrace.Finding.Kind.TINY_TASKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Finding;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The borders of the rules, on made-up histories of 41 samples over the default window, with no threads. */
class RulesTest {
    private static final long SECOND = 1_000_000_000;
    private static final int LAST = 40;

    private IntToLongFunction queued = tick -> 0;
    private IntToLongFunction finished = tick -> 100L * tick;
    private IntToLongFunction started = tick -> 2;
    private IntToLongFunction atLocks = tick -> 0;
    private IntToLongFunction refused = tick -> 0;
    private long watchedSince;
    private final List<ThreadFacts> workers = new ArrayList<>();
    private Set<Long> deadlocked = Set.of();
    private boolean movedOn;
    private int stacksTaken;

    private final ThreadSource threads = new ThreadSource() {
        @Override
        public List<ThreadFacts> busyWorkers() {
            return workers;
        }

        @Override
        public ThreadFacts thread(long id) {
            return workers.stream()
                    .filter(worker -> worker.id() == id)
                    .findAny()
                    .orElse(null);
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
            return Map.of();
        }
    };

    private Sample sample(int tick) {
        PoolStats stats = (PoolStats) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {PoolStats.class},
                (proxy, method, args) -> switch (method.getName()) {
                    case "threads", "busyThreads" -> (Object) 2;
                    case "blockedThreads" -> (Object) 0;
                    case "queued" ->
                        (Object) (args == null || args[0] == Priority.NORMAL ? queued.applyAsLong(tick) : 0L);
                    case "completed" -> (Object) finished.applyAsLong(tick);
                    case "threadsStarted" -> (Object) started.applyAsLong(tick);
                    case "oldestWait" -> Duration.ZERO;
                    default -> (Object) 0L;
                });
        Sample.Queue queue = new Sample.Queue(0, 0, 0, 0);
        return new Sample(
                tick * SECOND / 4,
                stats,
                finished.applyAsLong(tick),
                List.of(queue, queue, queue),
                Map.of(Reason.QUEUE_FULL, refused.applyAsLong(tick)),
                (int) atLocks.applyAsLong(tick));
    }

    private List<Finding.Kind> found() {
        List<Sample> earlier = IntStream.range(0, LAST).mapToObj(this::sample).toList();
        return Rules.diagnose(new Situation(
                        TaskPool.builder("made up").toConfig(),
                        Instant.EPOCH,
                        2,
                        new Timescale(10 * SECOND, 10 * SECOND),
                        new Situation.Life(PoolState.RUNNING, false, 0, 0, Long.MAX_VALUE),
                        new History(earlier, sample(LAST), watchedSince),
                        threads,
                        () -> null))
                .findings()
                .stream()
                .map(Finding::kind)
                .toList();
    }

    private void worker(long id, String lock, long ownerId, long runningNanos) {
        Thread.State state = lock == null ? Thread.State.RUNNABLE : Thread.State.BLOCKED;
        var task = new ThreadFacts.Task("task", false, runningNanos);
        workers.add(new ThreadFacts(id, "worker-" + id, state, false, lock, ownerId, "worker-" + ownerId, task));
    }

    @Test
    void aHealthyPoolCostsNoStack() {
        worker(1, null, -1, 10 * SECOND - 1);
        worker(2, "Object@1", 1, SECOND);
        assertThat(found()).isEmpty();
        assertThat(stacksTaken).isZero();
    }

    @Test
    void aTaskIsSlowFromTheThresholdUnlessItHasJustEnded() {
        worker(1, null, -1, 10 * SECOND);
        assertThat(found()).containsExactly(SLOW_TASK);
        movedOn = true;
        assertThat(found()).isEmpty();
    }

    @Test
    void aBacklogGrowsEvenIfItDoesSoInBursts() {
        queued = tick -> 50L * tick + (tick % 2) * 400L;
        assertThat(found()).containsExactly(GROWING_BACKLOG);
    }

    @Test
    void aStepASawtoothAndAWobbleAtTheCapacityAreNoGrowth() {
        for (IntToLongFunction shape : List.<IntToLongFunction>of(
                tick -> tick < 30 ? 0 : 9_000 - tick,
                tick -> tick > 37 ? 3_000L * (tick - 37) : 0,
                tick -> 1_000L * (tick % 7),
                tick -> 65_400 + tick,
                tick -> tick / 2)) {
            queued = shape;
            assertThat(found()).isEmpty();
        }
    }

    @Test
    void aTrendIsNotDrawnAcrossAGap() {
        queued = tick -> 50L * tick;
        watchedSince = 8 * SECOND;
        assertThat(found()).isEmpty();
    }

    @Test
    void refusalsCountOnlyWithinTheWindow() {
        refused = tick -> 500;
        assertThat(found()).isEmpty();
        refused = tick -> tick < 2 ? 500 : 501;
        assertThat(found()).containsExactly(REFUSALS);
    }

    @Test
    void tasksAreTinyBelowAMicrosecondOfAWorker() {
        finished = tick -> 490_000L * tick;
        assertThat(found()).isEmpty();
        finished = tick -> 510_000L * tick;
        assertThat(found()).containsExactly(TINY_TASKS);
    }

    @Test
    void oneBurstOfThreadsIsNoChurnButManyAre() {
        started = tick -> tick < 20 ? 2 : 200;
        assertThat(found()).isEmpty();
        started = tick -> 2L + tick;
        assertThat(found()).containsExactly(THREAD_CHURN);
    }

    @Test
    void aLineAtALockMustLastAndBeAtOneLock() {
        worker(1, "Object@1", 9, 0);
        worker(2, "Object@2", 9, 0);
        atLocks = tick -> 2;
        assertThat(found()).isEmpty();
        worker(3, "Object@1", 9, 0);
        assertThat(found()).containsExactly(LOCK_CONTENTION);
        atLocks = tick -> tick == LAST - 3 ? 0 : 3;
        assertThat(found()).isEmpty();
    }

    @Test
    void aCycleCountsOnlyOnceTheJvmConfirmsItAndThenOnce() {
        worker(1, "Object@2", 2, 0);
        worker(2, "Object@1", 1, 0);
        worker(3, "Object@1", 1, 0);
        assertThat(found()).isEmpty();
        deadlocked = Set.of(1L, 2L);
        assertThat(found()).containsExactly(DEADLOCK);
    }
}
