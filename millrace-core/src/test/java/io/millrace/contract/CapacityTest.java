package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 6 and 7: the capacity is a bound, and nothing is refused beneath it. */
class CapacityTest extends ContractTest {
    private static final int SLACK_PER_WORKER = 256;

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 7, 1023, 1024})
    void aSmallCapacityIsExactForEachPriority(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity));
        pools.occupy(pool, 2);
        for (Priority priority : List.of(LOW, NORMAL, HIGH)) {
            assertThat(fill(pool.withPriority(priority), NOTHING)).isEqualTo(capacity);
            assertThat(pool.stats().queued(priority)).isEqualTo(capacity);
        }
        assertThat(pool.stats().queued()).isEqualTo(3L * capacity);
    }

    @ParameterizedTest
    @ValueSource(ints = {1025, 5000, 65_536})
    void aLargeCapacityHasOnlyItsStatedSlack(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity));
        Gate gate = pools.gate();
        pool.pause();
        int taken = fill(pool, gate);
        pool.resume();
        gate.awaitArrivals(2);
        taken += fill(pool, gate);
        assertThat(taken - 2).isBetween(capacity, capacity + 2 * SLACK_PER_WORKER);
        assertThat(fill(pool.withPriority(LOW), NOTHING)).isEqualTo(capacity);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5, 1024, 2000})
    void aWorkersOwnSubmissionsCountToo(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity));
        pools.occupy(pool, 1);
        int slack = capacity > 1024 ? SLACK_PER_WORKER : 0;
        assertThat(result(pool.submit(() -> fill(pool, NOTHING)))).isBetween(capacity, capacity + slack);
    }

    @Test
    void anUnboundedQueueTakesFarMoreThanTheDefault() {
        TaskPool pool = pools.create(b -> b.threads(1).unboundedQueue().whenFull(Overflow.reject()));
        pools.occupy(pool, 1);
        repeat(200_000, () -> pool.execute(NOTHING));
        assertThat(pool.stats().queued()).isEqualTo(200_000);
    }

    @Test
    void theLargestCapacityIsAllocatedAsItIsUsed() {
        TaskPool pool = pools.create(b -> b.queueCapacity(Integer.MAX_VALUE).whenFull(Overflow.reject()));
        repeat(3000, () -> pool.execute(NOTHING));
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(3000);
    }

    @ParameterizedTest(name = "{0}, capacity {1}, {2}")
    @MethodSource("shapes")
    void aPoolTakesExactlyMaxPlusCapacityBlockingTasks(Sizing sizing, int capacity, Priority priority) {
        int max = CORES + 4;
        TaskPool pool = pools.create(
                b -> b.threads(0, max).sizing(sizing).queueCapacity(capacity).whenFull(Overflow.reject()));
        Submitter view = pool.withPriority(priority);
        Gate gate = pools.gate();
        repeat(max + capacity, () -> view.execute(gate));
        assertRefused(QUEUE_FULL, () -> view.execute(gate));
        gate.awaitArrivals(max);
        assertRefused(QUEUE_FULL, () -> view.execute(gate));
        assertThat(pool.stats().queued()).isEqualTo(capacity);
        assertThat(pool.stats().peakThreads()).isEqualTo(max);
    }

    static Stream<Arguments> shapes() {
        return Config.sizings().stream()
                .flatMap(sizing -> Stream.of(
                        Arguments.of(sizing, 0, NORMAL), Arguments.of(sizing, 1, HIGH),
                        Arguments.of(sizing, 10, LOW), Arguments.of(sizing, 1024, NORMAL)));
    }

    @ParameterizedTest
    @MethodSource(Config.IMPATIENT)
    void noPolicyActsWhileThereIsRoom(Config config) {
        TaskPool pool = pools.create(config);
        int max = pool.config().maxThreads();
        Gate gate = pools.gate();
        repeat(max + pool.config().queueCapacity().orElseThrow(), () -> pool.execute(gate));
        assertThat(gate.awaitArrivals(max).threads()).allMatch(thread -> Pools.owns(pool, thread));
        assertThat(pool.stats().ended()).isZero();
        assertThat(pool.tryExecute(gate)).isFalse();
    }

    @Test
    void anIdleThreadIsRoom() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(0));
        repeat(200, () -> {
            Gate gate = pools.gate();
            assertThat(fill(pool, gate)).isEqualTo(3);
            gate.open();
            awaitIdle(pool);
        });
    }

    @Test
    void oneIdleThreadIsRoomForOneTaskOfAnyPriority() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        Gate gate = pools.gate();
        assertThat(pool.withPriority(LOW).tryExecute(gate)).isTrue();
        assertThat(pool.withPriority(HIGH).tryExecute(gate)).isFalse();
        assertThat(pool.tryExecute(gate)).isFalse();
    }

    @Test
    void anIdleThreadIsNoRoomWhilePausedOrBehindAKey() {
        TaskPool pool = pools.create(b -> b.threads(4).queueCapacity(2));
        pools.occupy(pool.withKey("account"), 1);
        assertThat(fill(pool.withKey("account"), NOTHING)).isEqualTo(2);
        assertThat(pool.tryExecute(pools.gate()))
                .as("a task that an idle thread can start")
                .isTrue();
        pool.pause();
        assertThat(fill(pool.withPriority(LOW), NOTHING)).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8, 1024, 2000})
    void aCancelledTaskGivesItsPlaceBackOnce(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(capacity).whenFull(Overflow.reject()));
        pools.occupy(pool, 1);
        List<TaskFuture<?>> futures = new ArrayList<>();
        repeat(capacity, () -> futures.add(pool.submit(NOTHING)));
        TaskFuture<?> middle = futures.get(capacity / 2);
        middle.cancel(false);
        middle.cancel(true);
        middle.complete(null);
        assertThat(pool.stats().queued()).isEqualTo(capacity - 1);
        assertThat(fill(pool, NOTHING)).isEqualTo(1);
    }

    @Test
    void aCancelledTaskLetsAWaitingSubmitterIn() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.block()));
        pools.occupy(pool, 1);
        TaskFuture<?> queued = pool.submit(MUST_NOT_RUN);
        Actor<Void> submitter = pools.run(() -> pool.execute(NOTHING)).awaitWaiting();
        queued.cancel(false);
        submitter.result();
        assertThat(pool.stats().queued()).isEqualTo(1);
    }

    @RepeatedTest(30)
    void aTaskThatAStartingWorkerIsAboutToTakeDoesNotMakeThePoolGrow() {
        TaskPool pool = pools.create(b -> b.threads(0, 9).queueCapacity(10).sizing(Sizing.whenQueueFull(1)));
        CountDownLatch end = new CountDownLatch(1);
        try {
            for (int i = 0; i < 11; i++) {
                pool.execute(() -> Waits.await(end));
            }

            assertThat(pool.stats().threads()).isOne();
        } finally {
            end.countDown();
        }
    }
}
