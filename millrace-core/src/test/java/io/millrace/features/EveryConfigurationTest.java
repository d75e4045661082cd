package io.millrace.features;

import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.PoolStats;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Each feature's main promise, in every configuration of the contract suite. Most tests submit enough to fill a small pool. */
@ParameterizedClass(name = "{0}")
@MethodSource(Config.ALL)
class EveryConfigurationTest {
    private static final int TASKS = 300;
    private static final Duration SHORT = Duration.ofMillis(2);
    private static final ThreadLocal<Integer> TRACE = new ThreadLocal<>();

    @RegisterExtension
    final Pools pools = new Pools();

    private final AtomicIntegerArray runs = new AtomicIntegerArray(TASKS);
    private final Config config;

    EveryConfigurationTest(Config config) {
        this.config = config;
    }

    @Test
    void theTasksOfAKeyThatRunDoSoOneAtATimeAndInOrder() {
        TaskPool pool = pools.create(config);
        // A handler that runs what it is given has taken the task out of the key's order.
        boolean ordered = pool.config().whenFull().kind() != Overflow.Kind.HANDLER;
        List<Queue<Integer>> events = List.of(new ConcurrentLinkedQueue<>(), new ConcurrentLinkedQueue<>());

        List<Future<?>> futures = flood(i -> pool.withKey(i % 2).submit(() -> {
            events.get(i % 2).add(i);
            runs.incrementAndGet(i);
            events.get(i % 2).add(i);
        }));

        awaitIdle(pool);
        assertEachRanUnlessItWasTurnedAway(futures);
        if (ordered) {
            events.forEach(ofKey -> assertThat(List.copyOf(ofKey)).isSorted());
        }
    }

    @Test
    void eachTaskHasItsSubmittersContext() {
        TaskPool pool = pools.create(config.andThen(b -> b.propagate(TRACE)));

        List<Future<?>> futures = flood(i -> {
            TRACE.set(i);
            Future<?> future = (i % 3 == 0 ? pool.withKey("key") : pool).submit(() -> {
                assertThat(TRACE.get()).isEqualTo(i);
                TRACE.set(-1);
                runs.incrementAndGet(i);
            });
            assertThat(TRACE.get()).isEqualTo(i);
            return future;
        });

        awaitIdle(pool);
        assertEachRanUnlessItWasTurnedAway(futures);
    }

    @Test
    void aRunTimeoutInterruptsItsTaskAndFreesItsKey() {
        TaskPool pool = pools.create(config);
        Gate slow = pools.gate();

        assertThat(failure(pool.withKey("key").withRunTimeout(SHORT).submit(slow)))
                .isInstanceOf(TimeoutException.class);

        awaitIdle(pool);
        assertThat(slow.interrupts()).isOne();
        assertThat(pool.stats().expired()).isOne();
        assertThat(result(pool.withKey("key").submit(Thread::interrupted))).isFalse();
    }

    @Test
    void everyTimerRunsAndNoneEarlyThoughAllComeDueAtOnce() {
        TaskPool pool = pools.create(config);
        List<Future<Long>> waits = new ArrayList<>();

        for (int i = 0; i < TASKS; i++) {
            long set = System.nanoTime();
            waits.add((i % 3 == 0 ? pool.withKey("key") : pool).schedule(() -> System.nanoTime() - set, SHORT));
        }

        assertThat(waits).map(Waits::result).allMatch(waited -> waited >= SHORT.toNanos());
    }

    @Test
    void aPeriodicTaskOutlastsAFlood() {
        TaskPool pool = pools.create(config);
        AtomicInteger ticks = new AtomicInteger();
        ScheduledFuture<?> periodic = pool.scheduleAtFixedRate(ticks::incrementAndGet, 0, 1, MILLISECONDS);

        flood(i -> pool.submit(() -> runs.incrementAndGet(i)));

        int before = ticks.get();
        until("it runs again", () -> ticks.get() > before + 1);
        assertThat(periodic.cancel(false)).isTrue();
    }

    @Test
    void aKeyedLoopThatAWorkerStartsEndsBeforeTheKeysNextTask() {
        TaskPool pool = pools.create(config);
        Submitter keyed = pool.asContinuation().withKey("key");

        TaskFuture<TaskFuture<Integer>> seen = pool.submit(() -> {
            keyed.forEach(0, TASKS, runs::incrementAndGet);
            return keyed.submit(this::totalRuns);
        });

        assertThat(result(result(seen))).isEqualTo(TASKS);
    }

    @Test
    void eachTaskOfABatchRunsOnceOrIsDroppedOrRefused() {
        TaskPool pool = pools.create(config);
        int accepted = TASKS;

        try {
            pool.executeAll(IntStream.range(0, TASKS)
                    .<Runnable>mapToObj(i -> () -> runs.incrementAndGet(i))
                    .toList());
        } catch (BatchRejectedException refusal) {
            assertThat(pool.config().whenFull()).isEqualTo(Overflow.reject());
            accepted = refusal.acceptedCount();
        }

        awaitIdle(pool);
        PoolStats stats = pool.stats();
        assertThat(stats.rejected()).isEqualTo(TASKS - accepted);
        assertThat(totalRuns() + stats.dropped()).isEqualTo(accepted);
        for (int i = 0; i < TASKS; i++) {
            assertThat(runs.get(i)).isLessThanOrEqualTo(i < accepted ? 1 : 0);
        }
    }

    @Test
    void anUnownedExecutorTerminatesOnlyOnceItsTasksHaveEnded() throws InterruptedException {
        ScheduledExecutorService executor = pools.create(config).unowned();
        List<Future<?>> futures = flood(i -> executor.submit(() -> runs.incrementAndGet(i)));

        executor.shutdown();

        assertThat(executor.awaitTermination(Waits.PATIENCE.toSeconds(), SECONDS))
                .isTrue();
        assertEachRanUnlessItWasTurnedAway(futures);
    }

    @Test
    void aTaskThatRacesWithTheStopOfAnUnownedExecutorIsRefusedRunDroppedOrHandedBack() throws InterruptedException {
        TaskPool pool = pools.create(config);
        for (int round = 0; round < 10; round++) {
            ScheduledExecutorService executor = (round % 2 == 0 ? pool : pool.withKey("key")).unowned();
            AtomicIntegerArray ends = new AtomicIntegerArray(TASKS);
            List<Runnable> handedBack = new ArrayList<>();
            long droppedBefore = pool.stats().dropped();
            CountDownLatch underWay = new CountDownLatch(1 + 5 * round);

            pools.race(3, role -> {
                if (role == 2) {
                    await(underWay);
                    handedBack.addAll(executor.shutdownNow());
                    return;
                }
                for (int i = role; i < TASKS; i += 2) {
                    int task = i;
                    underWay.countDown();
                    try {
                        executor.execute(() -> ends.incrementAndGet(task));
                    } catch (TaskRejectedException refusal) {
                        ends.incrementAndGet(task);
                    }
                }
            });

            assertThat(executor.awaitTermination(Waits.PATIENCE.toSeconds(), SECONDS))
                    .isTrue();
            handedBack.forEach(Runnable::run);
            int[] counts = IntStream.range(0, TASKS).map(ends::get).toArray();
            awaitIdle(pool);
            assertThat(IntStream.of(counts).max()).hasValue(1);
            assertThat(IntStream.of(counts).sum() + pool.stats().dropped() - droppedBefore)
                    .isEqualTo(TASKS);
        }
    }

    /** Gives a future for each task. That of a refused one is cancelled, as a dropped one's is. */
    private List<Future<?>> flood(IntFunction<Future<?>> submit) {
        List<Future<?>> futures = new ArrayList<>();
        for (int i = 0; i < TASKS; i++) {
            try {
                futures.add(submit.apply(i));
            } catch (TaskRejectedException refusal) {
                assertThat(refusal.reason()).isEqualTo(QUEUE_FULL);
                CompletableFuture<?> refused = new CompletableFuture<>();
                refused.cancel(false);
                futures.add(refused);
            }
        }
        return futures;
    }

    private void assertEachRanUnlessItWasTurnedAway(List<Future<?>> futures) {
        assertThat(futures).allMatch(Future::isDone);
        for (int i = 0; i < TASKS; i++) {
            assertThat(runs.get(i))
                    .as("runs of task %d", i)
                    .isEqualTo(futures.get(i).isCancelled() ? 0 : 1);
        }
        if (config.toConfig().whenFull().kind() == Overflow.Kind.BLOCK) {
            assertThat(totalRuns()).isEqualTo(TASKS);
        }
    }

    private int totalRuns() {
        return IntStream.range(0, TASKS).map(runs::get).sum();
    }
}
