package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolStats;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Gauges, differences of counters, and {@link TaskPool#awaitIdle}. {@link OutcomesTest} holds the counters. */
class StatsTest extends ContractTest {
    @Test
    void gaugesDescribeTheMomentAndThenStandStill() {
        TaskPool pool = pools.create(b -> b.threads(3));
        Gate gate = pools.occupy(pool, 2);
        gate.threads().forEach(Waits::untilWaiting);
        until("the third worker is idle", () -> pool.stats().idleThreads() == 1);
        pool.pause();
        pool.withPriority(LOW).execute(NOTHING);
        pool.schedule(MUST_NOT_RUN, FOREVER);
        PoolStats stats = pool.stats();
        gate.open();
        pool.close();
        assertThat(stats.threads()).isEqualTo(3);
        assertThat(stats.busyThreads()).isEqualTo(2);
        assertThat(stats.blockedThreads()).isEqualTo(2);
        assertThat(stats.threadsStarted()).isEqualTo(3);
        assertThat(stats.queued()).isEqualTo(1);
        assertThat(stats.pendingTimers()).isEqualTo(1);
        assertThat(stats.accepted()).isEqualTo(4);
        assertThat(stats.ended()).isZero();
    }

    @Test
    void theOldestWaitGrowsAndIsNeverTooHigh() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        assertThat(pool.stats().oldestWait()).isZero();
        long start = System.nanoTime();
        pool.execute(NOTHING);
        until("the wait shows", () -> pool.stats().oldestWait().toMillis() >= 10);
        assertThat(pool.stats().oldestWait()).isLessThanOrEqualTo(Duration.ofNanos(System.nanoTime() - start));
        gate.open();
        awaitIdle(pool);
        assertThat(pool.stats().oldestWait()).isZero();
    }

    @Test
    void minusSubtractsCountersAndKeepsGauges() {
        TaskPool pool = pools.create(b -> b.threads(2));
        repeat(5, () -> pool.execute(NOTHING));
        awaitIdle(pool);
        PoolStats earlier = pool.stats();
        repeat(3, () -> pool.execute(NOTHING));
        failure(pool.submit(failing(new IOException())));
        awaitIdle(pool);
        PoolStats change = pool.stats().minus(earlier);
        assertThat(change.accepted()).isEqualTo(4);
        assertThat(change.completed()).isEqualTo(3);
        assertThat(change.failed()).isEqualTo(1);
        assertThat(change.threadsStarted()).isZero();
        assertThat(change.threads()).isEqualTo(2);
    }

    @Test
    void countersOnlyGrowWhileWorkersComeAndGo() {
        TaskPool pool =
                pools.create(b -> b.threads(0, 4).keepAlive(Duration.ZERO).queueCapacity(4));
        Actor<Void> load = pools.run(() -> repeat(1000, () -> {
            pool.submit(NOTHING).cancel(false);
            pool.tryExecute(NOTHING);
            pool.submit(() -> pool.execute(NOTHING)).join();
        }));
        PoolStats earlier = pool.stats();
        while (!load.isDone()) {
            PoolStats now = pool.stats();
            PoolStats change = now.minus(earlier);
            assertThat(new long[] {
                        change.accepted(),
                        change.completed(),
                        change.cancelled(),
                        change.rejected(),
                        change.steals(),
                        now.queued(),
                        now.idleThreads()
                    })
                    .as("%s after %s", now, earlier)
                    .matches(all -> Arrays.stream(all).allMatch(n -> n >= 0));
            earlier = now;
            Thread.yield();
        }
    }

    @Test
    void awaitIdleWaitsForRunningAndQueuedTasksButNotTimers() throws Exception {
        TaskPool pool = pools.create();
        pool.schedule(MUST_NOT_RUN, FOREVER);
        assertThat(pool.awaitIdle(Duration.ZERO)).isTrue();
        Gate gate = pools.occupy(pool, 1);
        assertThat(pool.awaitIdle(Duration.ofMillis(5))).isFalse();
        pool.pause();
        pool.execute(NOTHING);
        gate.open();
        assertThat(pool.awaitIdle(Duration.ofMillis(20))).isFalse();
        Actor<Boolean> waiter = pools.call(() -> pool.awaitIdle(ChronoUnit.FOREVER.getDuration()))
                .awaitWaiting();
        pool.resume();
        assertThat(waiter.result()).isTrue();
        assertThat(pool.stats().accepted()).isEqualTo(pool.stats().ended() + 1);
    }

    @Test
    void awaitIdleEndsWhenTheLastTaskIsCancelled() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> only = pool.submit(MUST_NOT_RUN);
        Actor<Boolean> waiter = pools.call(() -> pool.awaitIdle(FOREVER)).awaitWaiting();
        only.cancel(false);
        assertThat(waiter.result()).isTrue();
    }

    @Test
    void awaitIdleCanBeInterruptedAndRefusesAWorker() {
        TaskPool pool = pools.create();
        assertThat(failure(pool.submit(() -> pool.awaitIdle(FOREVER)))).isInstanceOf(IllegalStateException.class);
        pools.occupy(pool, 1);
        Actor<Boolean> waiter = pools.call(() -> pool.awaitIdle(FOREVER)).awaitWaiting();
        waiter.thread().interrupt();
        assertThat(waiter.failure()).isInstanceOf(InterruptedException.class);
    }
}
