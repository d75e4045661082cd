package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Short races between timers, deadlines, keys, batches and shutdown. The audit after each checks the counters. */
class FeatureRaceTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private static Duration upToMicros(int limit) {
        return Duration.ofNanos(1 + ThreadLocalRandom.current().nextInt(limit * 1_000));
    }

    private static void spinFor(Duration time) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < time.toNanos()) {
            Thread.onSpinWait();
        }
    }

    /** Waits for a future, and says whether it succeeded rather than expired or was cancelled. */
    private static boolean succeeds(Future<?> future) {
        try {
            future.get(Waits.PATIENCE.toNanos(), NANOSECONDS);
            return true;
        } catch (CancellationException e) {
            return false;
        } catch (ExecutionException e) {
            assertThat(e).hasCauseInstanceOf(TimeoutException.class);
            return false;
        } catch (InterruptedException | TimeoutException e) {
            throw Waits.hang(future.toString());
        }
    }

    @Test
    void aTimerRunsOnceOrIsCancelled() {
        TaskPool pool = pools.create();
        AtomicIntegerArray runs = new AtomicIntegerArray(20_000);
        pools.race(2, half -> {
            List<Future<?>> timers = new ArrayList<>();
            for (int i = 0; i < 10_000; i++) {
                int id = half * 10_000 + i;
                timers.add(pool.schedule(() -> runs.incrementAndGet(id), upToMicros(500)));
                if (i >= 100 && i % 2 == 0) {
                    timers.get(i - 100).cancel(true);
                }
            }
            for (int i = 0; i < 10_000; i++) {
                int least = succeeds(timers.get(i)) ? 1 : 0;
                assertThat(runs.get(half * 10_000 + i)).isBetween(least, 1);
            }
        });
    }

    @Test
    void aTaskRunsOrExpiresButNeverBoth() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(64));
        pools.race(2, submitter -> {
            int[] runs = new int[4_000];
            List<TaskFuture<?>> futures = IntStream.range(0, runs.length)
                    .<TaskFuture<?>>mapToObj(
                            i -> pool.withQueueTimeout(upToMicros(1_500)).submit(() -> {
                                runs[i]++;
                                spinFor(upToMicros(30));
                            }))
                    .toList();
            for (int i = 0; i < runs.length; i++) {
                int expected = succeeds(futures.get(i)) ? 1 : 0;
                assertThat(runs[i]).isEqualTo(expected);
            }
        });
    }

    @Test
    void aRunTimeoutNeverInterruptsALaterTask() {
        TaskPool pool = pools.create(b -> b.threads(1));
        for (int i = 0; i < 300; i++) {
            TaskFuture<?> borderline = pool.withRunTimeout(upToMicros(200)).submit(() -> spinFor(upToMicros(1_200)));
            TaskFuture<Boolean> next = pool.submit(() -> {
                spinFor(upToMicros(100));
                return Thread.interrupted();
            });
            assertThat(result(next)).isFalse();
            succeeds(borderline);
        }
    }

    @ParameterizedTest
    @MethodSource("keyKeepingPolicies")
    void aKeyStaysExclusiveAndOrderedWhateverEndsItsTasks(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(8).whenFull(policy));
        AtomicIntegerArray inside = new AtomicIntegerArray(3);
        int[][] lastSeen = new int[3][2];
        pools.race(2, submitter -> {
            Random random = new Random(submitter);
            List<Future<?>> futures = new ArrayList<>();
            for (int i = 1; i <= 3_000; i++) {
                int key = random.nextInt(3);
                int turn = i;
                Submitter view = pool.withKey(key)
                        .withPriority(List.of(Priority.values()).get(random.nextInt(3)));
                futures.add((i % 4 == 0 ? view.withQueueTimeout(upToMicros(200)) : view).submit(() -> {
                    int others = inside.getAndIncrement(key);
                    int before = lastSeen[key][submitter];
                    lastSeen[key][submitter] = turn;
                    spinFor(upToMicros(5));
                    inside.decrementAndGet(key);
                    if (others != 0 || before >= turn) {
                        // Through the fixture, since this task's own future may have been cancelled.
                        pools.run(() -> assertThat("turn " + turn + " after " + before + " beside " + others)
                                .isNull());
                    }
                }));
                if (i % 3 == 0) {
                    futures.get(i - 1 - random.nextInt(3)).cancel(false);
                }
            }
            futures.forEach(FeatureRaceTest::succeeds);
        });
    }

    static List<Overflow> keyKeepingPolicies() {
        return List.of(Overflow.block(), Overflow.callerRuns(), Overflow.discard(), Overflow.discardOldest());
    }

    @Test
    void aKeyThatGoesIdleNeverStrandsItsNextTask() {
        TaskPool pool = pools.create(b -> b.threads(2));
        int[] count = {0};
        pools.race(2, submitter -> {
            for (int i = 0; i < 3_000; i++) {
                result(pool.withKey("k").submit(() -> count[0]++));
            }
        });

        assertThat(count[0]).isEqualTo(6_000);
    }

    @Test
    void racingBatchesRunExactlyWhatWasAccepted() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(50).whenFull(Overflow.reject()));
        LongAdder balance = new LongAdder();
        List<Runnable> batch = Collections.nCopies(37, balance::decrement);
        pools.race(3, submitter -> {
            for (int i = 0; i < 500; i++) {
                try {
                    pool.executeAll(batch);
                    balance.add(batch.size());
                } catch (BatchRejectedException e) {
                    balance.add(e.acceptedCount());
                }
            }
        });

        Pools.awaitIdle(pool);
        assertThat(balance.sum()).isZero();
    }

    @Test
    void racingLoopsEachVisitTheirWholeRange() {
        TaskPool pool = pools.create(b -> b.threads(3));
        pools.race(3, submitter -> {
            for (int size = 1; size < 400; size++) {
                LongAdder sum = new LongAdder();
                result(pool.forEach(1, size + 1, sum::add));
                assertThat(sum.sum()).isEqualTo(size * (size + 1L) / 2);
            }
        });
    }

    @Test
    void everyTimerOrKeyedTaskRunsOrIsHandedBackWhenThePoolStops() {
        for (int round = 0; round < 60; round++) {
            TaskPool pool = pools.create(b -> b.threads(0, 2));
            assertNoTaskIsLostOrRunTwice(
                    pool,
                    List.of(
                            task -> pool.schedule(task, upToMicros(300)),
                            task -> pool.withKey("k").submit(task),
                            task -> pool.withKey("k").schedule(task, upToMicros(300))));
        }
    }

    @Test
    void everyTaskRunsOrIsHandedBackWhenAnUnownedExecutorStops() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(16));
        for (int round = 0; round < 100; round++) {
            ScheduledExecutorService executor = pool.unowned();
            assertNoTaskIsLostOrRunTwice(
                    executor,
                    List.of(
                            executor::submit,
                            task -> executor.schedule(task, upToMicros(300).toNanos(), NANOSECONDS),
                            task -> {
                                executor.execute(task);
                                return CompletableFuture.completedFuture(null);
                            }));
        }
    }

    private void assertNoTaskIsLostOrRunTwice(ExecutorService executor, List<Function<Runnable, Future<?>>> ways) {
        LongAdder runs = new LongAdder();
        CountDownLatch underWay = new CountDownLatch(30);
        Actor<List<Future<?>>> submitter = pools.call(() -> {
            List<Future<?>> accepted = new ArrayList<>();
            try {
                while (accepted.size() < 2_000) {
                    accepted.add(ways.get(accepted.size() % ways.size()).apply(runs::increment));
                    underWay.countDown();
                }
                return accepted;
            } catch (RejectedExecutionException stopped) {
                return accepted;
            }
        });
        Waits.await(underWay);
        List<Runnable> handedBack = executor.shutdownNow();
        List<Future<?>> accepted = submitter.result();
        until("it terminates", executor::isTerminated);

        assertThat(accepted).allMatch(Future::isDone);
        assertThat(runs.sum() + handedBack.size()).isEqualTo(accepted.size());
    }

    @Test
    void noPeriodicTaskSurvivesShutdown() {
        for (int round = 0; round < 60; round++) {
            TaskPool pool = pools.create(b -> b.threads(0, 2));
            CountDownLatch runs = new CountDownLatch(round);
            List<Future<?>> timers = List.of(
                    pool.scheduleAtFixedRate(runs::countDown, 0, 1, NANOSECONDS),
                    pool.withKey("k").scheduleWithFixedDelay(runs::countDown, 0, 20, MICROSECONDS));
            Waits.await(runs);
            pool.shutdown();

            until("the pool terminates", pool::isTerminated);
            assertThat(timers).allMatch(Future::isCancelled);
        }
    }
}
