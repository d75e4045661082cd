package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.Comparator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 10: priorities, and the order within one. */
class OrderTest extends ContractTest {
    private final Queue<Object> order = new ConcurrentLinkedQueue<>();

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aFreeWorkerTakesTheHighestPriorityThenTheOldest(int threads) {
        TaskPool pool = pools.create(b -> b.threads(threads).aging(FOREVER));
        pools.occupy(pool, threads - 1);
        Gate last = pools.occupy(pool, 1);
        range(300).forEach(i -> pool.withPriority(priority(2 - i % 3)).execute(() -> order.add(i)));
        last.open();
        until("all have run", () -> order.size() == 300);
        assertThat(order)
                .containsExactlyElementsOf(range(300).stream()
                        .sorted(Comparator.comparing(i -> 2 - i % 3))
                        .toList());
    }

    @Test
    void urgentWorkOvertakesTasksThatAWorkerHasAlreadyClaimed() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        pools.occupy(pool, 1);
        Gate first = pools.gate();
        pool.pause();
        pool.execute(first);
        repeat(100, () -> pool.execute(() -> order.add(NORMAL)));
        pool.resume();
        first.awaitArrivals(1);
        pool.withPriority(HIGH).execute(() -> order.add(HIGH));
        first.open();
        until("all have run", () -> order.size() == 101);
        assertThat(order.peek()).isEqualTo(HIGH);
    }

    @Test
    void aWorkersOwnTasksKeepTheirPriorities() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        pools.occupy(pool, 1);
        pool.execute(() -> Stream.of(LOW, NORMAL, HIGH, NORMAL, LOW)
                .forEach(priority -> pool.withPriority(priority).execute(() -> order.add(priority))));
        until("all have run", () -> order.size() == 5);
        assertThat(order).containsExactly(HIGH, NORMAL, NORMAL, LOW, LOW);
    }

    @Test
    void lowWorkWaitsForNormalWorkInABlockedWorkersQueue() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        Gate free = pools.occupy(pool, 1);
        Gate blocked = pools.gate();
        pool.execute(() -> {
            repeat(3, () -> pool.execute(() -> order.add(NORMAL)));
            blocked.run();
        });
        blocked.awaitArrivals(1);
        pool.withPriority(LOW).execute(() -> order.add(LOW));
        free.open();
        until("all have run", () -> order.size() == 4);
        assertThat(order).containsExactly(NORMAL, NORMAL, NORMAL, LOW);
    }

    @Test
    void theLatestOptionOfAViewWinsAndViewsAreImmutable() {
        TaskPool pool = pools.create();
        pool.pause();
        Submitter low = pool.withPriority(LOW);
        low.withName("first").withPriority(HIGH).withName("second").execute(throwing(new IllegalStateException()));
        low.execute(NOTHING);
        assertThat(Stream.of(HIGH, NORMAL, LOW).map(pool.stats()::queued)).containsExactly(1L, 0L, 1L);
        pool.resume();
        assertThat(pools.takeFailure().taskName()).isEqualTo("second");
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 65_536})
    void oneThreadKeepsSubmissionOrderWhoeverSubmits(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(capacity));
        Gate gate = pools.gate();
        Gate after = pools.gate();
        pool.execute(() -> {
            pool.execute(() -> order.add(1));
            gate.run();
            pool.submit(() -> order.add(3));
            pool.fork(() -> order.add(4));
            pool.fork(() -> order.add(5));
            after.run();
        });
        gate.awaitArrivals(1);
        pool.execute(() -> order.add(2));
        gate.open();
        after.awaitArrivals(1);
        pool.withName("named").execute(() -> order.add(6));
        after.open();
        awaitIdle(pool);
        assertThat(order).containsExactly(1, 2, 3, 4, 5, 6);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void tasksNeverOverlapOnOneThread(int min) {
        TaskPool pool =
                pools.create(b -> b.threads(min, 1).keepAlive(Duration.ZERO).aging(Duration.ofNanos(1)));
        AtomicInteger inside = new AtomicInteger();
        int[] next = new int[3];
        pools.race(
                3,
                lane -> range(2000)
                        .forEach(i -> pool.withPriority(priority(lane)).execute(() -> {
                            assertThat(inside.incrementAndGet()).isEqualTo(1);
                            assertThat(next[lane]++).isEqualTo(i);
                            inside.decrementAndGet();
                        })));
        awaitIdle(pool);
        assertThat(next).containsOnly(2000);
        assertThat(pool.stats().peakThreads()).isEqualTo(1);
    }
}
