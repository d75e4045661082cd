package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 11: nothing starves, and overload does not erase priority. */
class StarvationTest extends ContractTest {
    private volatile boolean over;

    @AfterEach
    void endTheFlood() {
        over = true;
    }

    /** Submits a task that submits itself again, until the test is over. */
    private void flood(Submitter submitter) {
        if (!over) {
            submitter.execute(() -> flood(submitter));
        }
    }

    @ParameterizedTest
    @CsvSource({"1, HIGH, NORMAL", "1, HIGH, LOW", "1, NORMAL, LOW", "2, HIGH, NORMAL", "2, HIGH, LOW", "2, NORMAL, LOW"
    })
    void anAgedTaskIsServedDespiteAFloodAndNotBefore(int threads, Priority flooding, Priority starved) {
        Duration aging = Duration.ofMillis(20);
        TaskPool pool = pools.create(b -> b.threads(threads).aging(aging));
        pools.occupy(pool, threads - 1);
        repeat(10, () -> flood(pool.withPriority(flooding)));
        long submitted = System.nanoTime();
        long started = result(pool.withPriority(starved).submit(System::nanoTime));
        assertThat(Duration.ofNanos(started - submitted)).isGreaterThanOrEqualTo(aging);
    }

    @Test
    void lowIsServedThoughNormalIsAgedToo() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(Duration.ofMillis(1)));
        repeat(10, () -> flood(pool.withPriority(HIGH)));
        repeat(5000, () -> flood(pool));
        result(pool.withPriority(LOW).submit(NOTHING));
    }

    @Test
    void agedTasksGetSomePicksButAtMostOneInFour() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(Duration.ofMillis(1)));
        Gate gate = pools.occupy(pool, 1);
        List<Priority> order = new CopyOnWriteArrayList<>();
        for (Priority priority : List.of(LOW, NORMAL, HIGH)) {
            repeat(200, () -> pool.withPriority(priority).execute(() -> order.add(priority)));
        }
        until("the queue has aged", () -> pool.stats().oldestWait().toMillis() > 20);
        gate.open();
        awaitIdle(pool);
        List<Priority> whileHighWaited = order.subList(0, order.lastIndexOf(HIGH) + 1);
        assertThat(whileHighWaited).contains(NORMAL, LOW);
        assertThat(whileHighWaited.size() - 200).isLessThanOrEqualTo(whileHighWaited.size() / 4 + 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void tasksThatResubmitThemselvesStarveNeitherOutsidersNorTimers(int threads) {
        TaskPool pool = pools.create(b -> b.threads(threads));
        repeat(2 * threads, () -> flood(pool));
        repeat(5, () -> {
            result(pool.submit(NOTHING));
            result(pool.schedule(NOTHING, Duration.ofMillis(1)));
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"HIGH", "NORMAL"})
    void theyDoNotStarveOlderLocalWork(Priority flooding) {
        TaskPool pool = pools.create(b -> b.threads(2).aging(Duration.ofMillis(5)));
        pools.occupy(pool, 1);
        CountDownLatch older = new CountDownLatch(20);
        pool.execute(() -> {
            repeat(20, () -> pool.execute(older::countDown));
            flood(pool.withPriority(flooding));
        });
        await(older);
    }

    @ParameterizedTest
    @CsvSource({"NORMAL, false", "NORMAL, true", "HIGH, false"})
    void theyDoNotStarveTheQueueOfABlockedOrBusyWorker(Priority flooding, boolean busy) {
        TaskPool pool = pools.create(b -> b.threads(2).aging(Duration.ofMillis(5)));
        Gate stuck = pools.gate();
        CountDownLatch left = new CountDownLatch(20);
        Gate flooder = pools.gate();
        pool.execute(() -> {
            flooder.run();
            flood(pool.withPriority(flooding));
        });
        flooder.awaitArrivals(1);
        pool.execute(() -> {
            repeat(20, () -> pool.execute(left::countDown));
            (busy ? (Runnable) stuck::spin : stuck).run();
        });
        stuck.awaitArrivals(1);
        flooder.open();
        await(left);
    }

    @Test
    void aFloodFromOutsideDoesNotStarveTheQueueOfABlockedWorker() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2000));
        Gate free = pools.occupy(pool, 1);
        Gate stuck = pools.gate();
        CountDownLatch left = new CountDownLatch(1);
        pool.execute(() -> {
            pool.execute(left::countDown);
            stuck.run();
        });
        stuck.awaitArrivals(1);
        Runnable work = () -> compute(Duration.ofNanos(20_000));
        fill(pool, work);
        pools.run(() -> {
            while (!over) {
                pool.execute(work);
            }
        });
        free.open();
        await(left);
    }

    @Test
    void anIdleWorkerStealsFromABlockedOne() {
        TaskPool pool = pools.create(b -> b.threads(2));
        result(pool.submit(() -> {
            CountDownLatch child = new CountDownLatch(1);
            pool.execute(child::countDown);
            await(child);
        }));
        awaitIdle(pool);
        assertThat(pool.stats().steals()).isEqualTo(1);
    }
}
