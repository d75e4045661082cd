package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.TaskRejectedException.Reason.INTERRUPTED;
import static io.millrace.TaskRejectedException.Reason.SHUT_DOWN;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Short stress tests, each named for the property that a race would break. */
class RaceTest extends ContractTest {
    /** Raise it for a soak: {@code -Dmillrace.test.raceMillis=10000}. */
    private static final Duration BUDGET = Duration.ofMillis(Long.getLong("millrace.test.raceMillis", 100));

    /** Plays rounds until the budget is spent, so that a slow machine does fewer and takes no longer. */
    private static void rounds(ThrowingConsumer<Integer> round) {
        long start = System.nanoTime();
        unchecked(() -> {
            for (int i = 0; i < 4 || System.nanoTime() - start < BUDGET.toNanos(); i++) {
                round.accept(i);
            }
        });
    }

    private static void jitter(int round) {
        compute(Duration.ofNanos(round * 7919L % 40_000));
    }

    static List<Config> shapes() {
        return List.of(
                new Config("defaults", b -> {}),
                new Config("1 thread", b -> b.threads(1)),
                new Config("small queue", b -> b.threads(3).queueCapacity(2)),
                new Config("no keep-alive", b -> b.threads(0, 2).keepAlive(Duration.ZERO)));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aTaskThatRacesShutdownIsRunOrRefusedOrHandedBack(Config config) {
        rounds(round -> {
            TaskPool pool = pools.create(config);
            AtomicInteger accepted = new AtomicInteger();
            AtomicInteger ran = new AtomicInteger();
            Runnable parent = () -> {
                ran.incrementAndGet();
                offer(pool, ran::incrementAndGet, accepted);
            };
            List<Runnable> handedBack = new CopyOnWriteArrayList<>();
            pools.race(3, role -> {
                if (role > 0) {
                    for (int i = 0; i < 2000 && offer(pool, parent, accepted); i++) {
                        Thread.onSpinWait();
                    }
                    return;
                }
                jitter(round);
                switch (round % 3) {
                    case 0 -> pool.shutdown();
                    case 1 -> handedBack.addAll(pool.shutdownNow());
                    default -> handedBack.addAll(pool.shutdownAfterRunning());
                }
            });
            awaitTermination(pool);
            assertThat(ran.get() + handedBack.size()).isEqualTo(accepted.get());
            assertThat(pool.stats().accepted()).isEqualTo(accepted.get());
        });
    }

    private static boolean offer(TaskPool pool, Runnable task, AtomicInteger accepted) {
        try {
            pool.execute(task);
            accepted.incrementAndGet();
            return true;
        } catch (TaskRejectedException e) {
            assertThat(e.reason()).isIn(SHUT_DOWN, INTERRUPTED);
            return false;
        }
    }

    @Test
    void aTaskThatRacesShutdownNowIsHandedBackOrInterrupted() {
        rounds(round -> {
            TaskPool pool = pools.create(b -> b.threads(round % 3, 2));
            Gate gate = pools.gate();
            repeat(4, () -> pool.execute(gate));
            jitter(round);
            int handedBack = pool.shutdownNow().size();
            awaitTermination(pool);
            assertThat(gate.interrupts() + handedBack).isEqualTo(4);
        });
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aCancelThatRacesTheRunHasOneWinnerAndInterruptsNoOtherTask(Config config) {
        TaskPool pool = pools.create(config);
        AtomicLong cancelled = new AtomicLong();
        rounds(round -> {
            TaskFuture<Integer> victim = pool.submit(() -> round);
            TaskFuture<Boolean> bystander = pool.submit(() -> {
                jitter(round / 8);
                return Thread.interrupted();
            });
            compute(Duration.ofNanos(round % 50 * 100L));
            if (victim.cancel(true)) {
                cancelled.incrementAndGet();
                assertThat(victim.isCancelled()).isTrue();
            } else {
                assertThat(victim.getNow(-1)).isEqualTo(round);
            }
            assertThat(result(bystander)).isFalse();
        });
        awaitIdle(pool);
        assertThat(pool.stats().cancelled()).isEqualTo(cancelled.get());
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void manySubmittersGetExactlyMaxPlusCapacity(Sizing sizing) {
        rounds(round -> {
            int capacity = new int[] {0, 1, 30, 1024}[round % 4];
            TaskPool pool =
                    pools.create(b -> b.threads(round % 3, 5).sizing(sizing).queueCapacity(capacity));
            Gate gate = pools.gate();
            AtomicInteger tickets = new AtomicInteger(5 + capacity);
            pools.race(4, i -> {
                while (tickets.getAndDecrement() > 0) {
                    assertThat(pool.tryExecute(gate))
                            .as("room beneath 5 + %d", capacity)
                            .isTrue();
                }
            });
            assertThat(pool.tryExecute(gate)).as("room above 5 + %d", capacity).isFalse();
            pool.shutdownNow();
        });
    }

    @Test
    void submittersThatRaceForTheLastPlacesNeverOverfill() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(50));
        rounds(round -> {
            Gate gate = pools.gate();
            AtomicInteger taken = new AtomicInteger();
            pools.race(4, i -> taken.addAndGet(fill(pool, gate)));
            assertThat(taken).hasValue(52);
            gate.open();
            awaitIdle(pool);
        });
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void noWakeUpIsLostAsAWorkerParksOrRetires(Config config) {
        TaskPool pool = pools.create(config);
        rounds(round -> {
            assertThat(result(pool.withPriority(priority(round)).submit(() -> round)))
                    .isEqualTo(round);
            jitter(round);
        });
    }

    @Test
    void aBurstWakesAsManyWorkersAsItNeeds() {
        TaskPool pool = pools.create(b -> b.threads(4));
        rounds(round -> {
            CountDownLatch together = new CountDownLatch(4);
            Runnable meet = () -> {
                together.countDown();
                await(together);
            };
            pool.execute(() -> {
                repeat(round % 4, () -> pool.execute(meet));
                meet.run();
            });
            repeat(3 - round % 4, () -> pool.execute(meet));
            await(together);
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2000})
    void noWakeUpIsLostBySubmittersThatWaitForRoom(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity).whenFull(Overflow.block()));
        AtomicLong submitted = new AtomicLong();
        pools.race(
                5,
                i -> rounds(round -> {
                    pool.withPriority(priority(i % 2)).execute(NOTHING);
                    submitted.incrementAndGet();
                }));
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(submitted.get());
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void awaitIdleNeverReturnsBetweenATaskAndItsChild(Config config) {
        TaskPool pool = pools.create(config);
        AtomicInteger done = new AtomicInteger();
        rounds(round -> {
            pool.execute(() -> pool.withPriority(LOW).execute(() -> pool.execute(done::incrementAndGet)));
            awaitIdle(pool);
            assertThat(done).hasValue(round + 1);
            assertThat(pool.stats().completed()).isEqualTo(3L * (round + 1));
        });
    }

    @Test
    void evictionCancellationAndRunningGiveEachPlaceBackOnce() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(3).whenFull(Overflow.discardOldest()));
        Queue<Future<?>> futures = new ConcurrentLinkedQueue<>();
        pools.race(
                3,
                i -> rounds(round -> {
                    TaskFuture<?> future = pool.submit(NOTHING);
                    futures.add(future);
                    if (round % 3 == i) {
                        future.cancel(true);
                    }
                }));
        awaitIdle(pool);
        assertThat(futures).allMatch(Future::isDone);
        assertThat(pool.stats().completed())
                .isEqualTo(futures.stream().filter(f -> !f.isCancelled()).count());
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void nestedWaitsNeverDeadlock(int max) {
        TaskPool pool = pools.create(b -> b.threads(0, max));
        pools.race(
                3,
                i -> rounds(round -> assertThat(result(pool.submit(
                                () -> pool.submit(() -> pool.fork(() -> round).join())
                                        .thenApplyAsync(n -> n)
                                        .get())))
                        .isEqualTo(round)));
    }

    @Test
    void reconfiguringAndPausingUnderLoadLosesNothing() {
        TaskPool pool = pools.create();
        AtomicLong submitted = new AtomicLong();
        LongAdder ran = new LongAdder();
        Random random = new Random(7);
        pools.race(
                3,
                role -> rounds(round -> {
                    if (role > 0) {
                        pool.execute(() -> pool.execute(ran::increment));
                        submitted.incrementAndGet();
                        return;
                    }
                    int max = 1 + random.nextInt(5);
                    pool.pause();
                    pool.reconfigure(b -> b.threads(random.nextInt(max + 1), max)
                            .queueCapacity(new int[] {0, 3, 1024, 5000}[random.nextInt(4)])
                            .sizing(Config.sizings().get(random.nextInt(4)))
                            .keepAlive(Duration.ofMillis(random.nextInt(2))));
                    pool.resume();
                    LockSupport.parkNanos(200_000);
                }));
        awaitIdle(pool);
        assertThat(ran.sum()).isEqualTo(submitted.get());
    }

    @Test
    void aFailureReadAsItHappensIsNotReported() {
        TaskPool pool = pools.create();
        IOException thrown = new IOException();
        rounds(round -> {
            TaskFuture<Object> future = pool.submit(failing(thrown));
            compute(Duration.ofNanos(round % 50 * 100L));
            assertThat(round % 2 == 0 ? failure(future) : failure(future.thenApply(value -> value)))
                    .isSameAs(thrown);
        });
        pool.close();
        assertThat(pools.takeFailures()).isEmpty();
    }
}
