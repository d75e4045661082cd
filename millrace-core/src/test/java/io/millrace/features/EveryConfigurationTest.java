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
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.PoolStats;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.TaskScope;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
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
        List<Queue<Integer>> events = List.of(new ConcurrentLinkedQueue<>(), new ConcurrentLinkedQueue<>());

        List<Future<?>> futures = flood(i -> pool.withKey(i % 2).submit(() -> {
            events.get(i % 2).add(i);
            runs.incrementAndGet(i);
            events.get(i % 2).add(i);
        }));

        awaitIdle(pool);
        assertEachRanUnlessItWasTurnedAway(futures);
        events.forEach(this::assertInOrder);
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

    @Test
    void aRetriedTaskSucceedsOnceAndKeepsItsKeyMeanwhile() {
        TaskPool pool = pools.create(config);
        Submitter retrying = pool.withRetry(
                Retry.upTo(3).backoff(Duration.ZERO, Duration.ZERO).withoutBudget());
        AtomicIntegerArray attempts = new AtomicIntegerArray(TASKS);
        Queue<Integer> ofKey = new ConcurrentLinkedQueue<>();

        List<Future<?>> futures = flood(i -> (i % 10 == 0 ? retrying.withKey("key") : retrying).submit(() -> {
            if (i % 10 == 0) {
                ofKey.add(i);
            }
            if (attempts.incrementAndGet(i) <= i % 3) {
                throw new IOException("not yet");
            }
            return runs.incrementAndGet(i);
        }));

        until("every task has ended", () -> futures.stream().allMatch(Future::isDone));
        assertEachRanUnlessItWasTurnedAway(futures);
        assertInOrder(ofKey);
    }

    @Test
    void anAsyncCallHoldsItsKeyAndNoThreadUntilItsStageCompletes() {
        TaskPool pool = pools.create(config);
        Queue<Runnable> answers = new ConcurrentLinkedQueue<>();
        Queue<Integer> ofKey = new ConcurrentLinkedQueue<>();

        // From a thread of its own, since it may wait for room that only an answer makes.
        Actor<List<Future<?>>> submitter =
                pools.call(() -> flood(i -> (i % 30 == 0 ? pool.withKey("key") : pool).submitAsync(() -> {
                    CompletableFuture<Integer> stage = new CompletableFuture<>();
                    Queue<Integer> events = i % 30 == 0 ? ofKey : new ConcurrentLinkedQueue<>();
                    events.add(i);
                    answers.add(() -> {
                        events.add(i);
                        stage.complete(runs.incrementAndGet(i));
                    });
                    return stage;
                })));

        until("every call has ended", () -> {
            for (Runnable answer = answers.poll(); answer != null; answer = answers.poll()) {
                answer.run();
            }
            return submitter.isDone() && submitter.result().stream().allMatch(Future::isDone);
        });
        assertEachRanUnlessItWasTurnedAway(submitter.result());
        assertInOrder(ofKey);
    }

    @Test
    void aScopesFailureEndsItsOtherTasksBeforeItCloses() {
        TaskPool pool = pools.create(config);
        IOException broken = new IOException("broken");
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        AtomicInteger running = new AtomicInteger();
        List<Future<?>> futures;

        try (TaskScope scope = pool.openScope()) {
            TaskFuture<Integer> first = scope.submitAsync(() -> answer);
            until("the first call is open", () -> answer.getNumberOfDependents() > 0);
            futures = flood(i -> scope.submit(() -> {
                running.incrementAndGet();
                runs.incrementAndGet(i);
                running.decrementAndGet();
            }));
            answer.completeExceptionally(broken);

            // A task that the pool drops fails the scope too.
            assertThatThrownBy(scope::join)
                    .cause()
                    .matches(cause -> cause == broken || pool.stats().dropped() > 0);
            assertThat(first).isDone();
        }

        assertThat(running).hasValue(0);
        assertThat(futures).allMatch(Future::isDone);
        int ran = totalRuns();
        awaitIdle(pool);
        assertThat(totalRuns()).isEqualTo(ran);
    }

    /** A handler that runs what it is given has taken the task out of the key's order. */
    private void assertInOrder(Queue<Integer> ofKey) {
        if (config.toConfig().whenFull().kind() != Overflow.Kind.HANDLER) {
            assertThat(List.copyOf(ofKey)).isSorted();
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
