package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolBuilder;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link PoolBuilder#shedding}. */
class SheddingTest {
    private static final Duration TARGET = Duration.ofMillis(2);
    private static final Duration INTERVAL = Duration.ofMillis(10);
    private static final Duration LONG = Duration.ofDays(1);

    @RegisterExtension
    final Pools pools = new Pools();

    private TaskPool shedding(Duration target, Duration interval) {
        return pools.create(b -> b.threads(1).shedding(target, interval));
    }

    @Test
    void staleTasksFailAfterTheIntervalAndNeverRun() {
        TaskPool pool = shedding(TARGET, INTERVAL);
        Gate gate = pools.occupy(pool, 1);
        AtomicInteger runs = new AtomicInteger();
        long before = System.nanoTime();
        List<TaskFuture<Integer>> stale = Stream.generate(() -> pool.submit(runs::incrementAndGet))
                .limit(20)
                .toList();

        assertThat(failure(stale.get(0))).isInstanceOf(TimeoutException.class);
        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(INTERVAL.toNanos());
        stale.forEach(future -> assertThat(failure(future)).isInstanceOf(TimeoutException.class));
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(0);
        assertThat(pool.stats().shed()).isEqualTo(20);
        assertThat(pool.stats().expired()).isZero();
    }

    @Test
    void tasksThatWaitForTheirKeyAreShedWhileOtherWorkersAreIdle() {
        TaskPool pool = pools.create(b -> b.threads(2).shedding(TARGET, INTERVAL));
        Submitter keyed = pool.withKey("key");
        Gate gate = pools.occupy(keyed, 1);

        assertAllShed(
                pool,
                Stream.<TaskFuture<?>>generate(() -> keyed.submit(() -> {}))
                        .limit(20)
                        .toList());
        gate.open();
    }

    @Test
    void tasksInAWorkersOwnDequeAreShed() {
        TaskPool pool = pools.create(b -> b.threads(2).shedding(TARGET, INTERVAL));
        Gate gate = pools.occupy(pool, 1);
        CompletableFuture<List<TaskFuture<?>>> children = new CompletableFuture<>();
        pool.execute(() -> {
            children.complete(Stream.<TaskFuture<?>>generate(() -> pool.submit(() -> {}))
                    .limit(20)
                    .toList());
            gate.run();
        });

        assertAllShed(pool, result(children));
        gate.open();
    }

    private static void assertAllShed(TaskPool pool, List<TaskFuture<?>> stale) {
        stale.forEach(future -> assertThat(failure(future)).isInstanceOf(TimeoutException.class));
        until("all are counted", () -> pool.stats().shed() == stale.size());
    }

    @ParameterizedTest
    @ValueSource(strings = {"behind a key, with a future", "behind a key", "in a deque"})
    void theOldestWaitCountsTasksWhereverTheyWait(String where) {
        TaskPool pool = pools.create(b -> b.threads(2));
        Submitter keyed = pool.withKey("key");
        Gate gate = pools.occupy(keyed, 1);
        switch (where) {
            case "in a deque" ->
                pool.execute(() -> {
                    pool.execute(() -> {});
                    gate.run();
                });
            case "behind a key" -> keyed.execute(() -> {});
            default -> keyed.submit(() -> {});
        }

        until("its wait shows", () -> pool.stats().oldestWait().compareTo(INTERVAL) > 0);
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(pool.stats().oldestWait()).isZero();
    }

    @Test
    void aBurstShorterThanTheIntervalIsKept() {
        assertKeepsAWaitingTask(shedding(TARGET, LONG));
    }

    @Test
    void waitsBelowTheTargetAreKept() {
        assertKeepsAWaitingTask(shedding(LONG, TARGET));
    }

    @Test
    void itCanBeTurnedOnAndOffWhileTasksWait() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<?> waiting = pool.submit(() -> {});
        pool.reconfigure(b -> b.shedding(TARGET, INTERVAL));
        assertThat(failure(waiting)).isInstanceOf(TimeoutException.class);
        gate.open();

        pool.reconfigure(PoolBuilder::noShedding);
        assertKeepsAWaitingTask(pool);
    }

    private void assertKeepsAWaitingTask(TaskPool pool) {
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<String> waiting = pool.submit(() -> "ran");
        stays(() -> assertThat(waiting.isDone()).isFalse());
        gate.open();
        assertThat(result(waiting)).isEqualTo("ran");
    }

    @Test
    void onlyTasksWithAFutureOfOursAreShedAndNoContinuationOrTimer() {
        TaskPool pool = shedding(TARGET, INTERVAL);
        Gate gate = pools.occupy(pool, 1);
        CountDownLatch ran = new CountDownLatch(5);
        pool.execute(ran::countDown);
        pool.execute(new FutureTask<>(ran::countDown, null));
        CompletableFuture.runAsync(ran::countDown, pool);
        pool.asContinuation().submit(ran::countDown);
        pool.schedule(ran::countDown, Duration.ZERO);

        assertThat(failure(pool.submit(() -> {}))).isInstanceOf(TimeoutException.class);
        gate.open();
        Waits.await(ran);
    }

    @Test
    void theLowestPriorityGoesFirst() {
        TaskPool pool = shedding(TARGET, INTERVAL);
        pools.occupy(pool, 1);
        TaskFuture<?> low = pool.withPriority(Priority.LOW).submit(() -> {});
        TaskFuture<?> high = pool.withPriority(Priority.HIGH).submit(() -> {});

        assertThat(failure(high)).isInstanceOf(TimeoutException.class);
        assertThat(pool.stats().queued(Priority.LOW)).isZero();
        assertThat(failure(low)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void aShedTaskGivesItsPlaceToAWaitingSubmitter() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).shedding(TARGET, INTERVAL));
        pools.occupy(pool, 1);
        TaskFuture<?> stale = pool.submit(() -> {});

        pool.execute(() -> {});
        assertThat(failure(stale)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void aShedTaskDoesNotJamItsKey() {
        TaskPool pool = shedding(TARGET, INTERVAL);
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<?> stale = pool.withKey("k").submit(() -> {});
        CountDownLatch next = new CountDownLatch(1);
        pool.withKey("k").execute(next::countDown);

        assertThat(failure(stale)).isInstanceOf(TimeoutException.class);
        gate.open();
        Waits.await(next);
    }

    @Test
    void underOverloadSomeTasksAreShedAndTheRestRun() {
        TaskPool pool = shedding(TARGET, INTERVAL);
        AtomicInteger runs = new AtomicInteger();
        Runnable slow = () -> {
            runs.incrementAndGet();
            LockSupport.parkNanos(1_000_000);
        };
        List<CompletableFuture<Boolean>> ran = new ArrayList<>();
        until("tasks both run and are shed", () -> {
            for (int i = 0; i < 10; i++) {
                ran.add(pool.submit(slow).handle((value, e) -> e == null));
            }
            return pool.stats().shed() > 50 && runs.get() > 30;
        });

        assertThat(ran.stream().filter(Waits::result).count()).isEqualTo(runs.get());
    }
}
