package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.PoolStats;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 1: every submission ends in exactly one way, and each way is counted. */
class OutcomesTest extends ContractTest {
    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void everyTaskRunsExactlyOnce(Config config) {
        TaskPool pool = pools.create(config);
        int each = 300;
        AtomicIntegerArray runs = new AtomicIntegerArray(3 * each);
        pools.race(3, producer -> {
            for (int i = 0; i < each; i++) {
                int id = producer * each + i;
                Runnable task = () -> runs.incrementAndGet(id);
                Submitter view = pool.withPriority(priority(i));
                switch (i % 4) {
                    case 0 -> view.execute(task);
                    case 1 -> view.submit(task);
                    case 2 -> view.fork(task);
                    default -> view.execute(() -> pool.execute(task));
                }
            }
        });
        awaitIdle(pool);
        assertThat(range(runs.length())).allMatch(id -> runs.get(id) == 1);
        assertThat(pool.stats().completed()).isEqualTo(3L * (each + each / 4));
        assertThat(pool.stats().accepted()).isEqualTo(pool.stats().completed());
    }

    @ParameterizedTest
    @MethodSource(Config.IMPATIENT)
    void underOverloadEachTaskRunsOrIsRefusedOrIsDropped(Config config) {
        TaskPool pool = pools.create(config);
        AtomicInteger ran = new AtomicInteger();
        AtomicInteger refused = new AtomicInteger();
        Queue<Future<?>> futures = new ConcurrentLinkedQueue<>();
        pools.race(
                3,
                producer -> repeat(1000, () -> {
                    try {
                        futures.add(pool.submit(ran::incrementAndGet));
                    } catch (TaskRejectedException e) {
                        refused.incrementAndGet();
                    }
                }));
        awaitIdle(pool);
        long cancelled = futures.stream().filter(Future::isCancelled).count();
        assertThat(futures).allMatch(Future::isDone);
        assertThat(ran.get() + refused.get() + cancelled).isEqualTo(3000);
        PoolStats stats = pool.stats();
        assertThat(stats.rejected()).isEqualTo(refused.get());
        assertThat(stats.dropped()).isEqualTo(cancelled);
        assertThat(stats.completed() + stats.handedBack()).isEqualTo(ran.get());
    }

    @Test
    void eachOutcomeHasItsOwnCounter() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(6).whenFull(Overflow.discard()));
        result(pool.submit(NOTHING));
        repeat(2, () -> failure(pool.submit(failing(new IOException()))));
        Gate gate = pools.occupy(pool, 1);
        repeat(3, () -> pool.submit(MUST_NOT_RUN).cancel(false));
        repeat(4, () -> failure(pool.withQueueTimeout(Duration.ofNanos(1)).submit(MUST_NOT_RUN)));
        repeat(6 + 5, () -> pool.execute(MUST_NOT_RUN));
        repeat(7, () -> assertThat(pool.tryExecute(MUST_NOT_RUN)).isFalse());
        assertThat(pool.shutdownAfterRunning()).hasSize(6);
        gate.open();
        awaitTermination(pool);

        PoolStats stats = pool.stats();
        assertThat(stats.completed()).isEqualTo(2);
        assertThat(stats.failed()).isEqualTo(2);
        assertThat(stats.cancelled()).isEqualTo(3);
        assertThat(stats.expired()).isEqualTo(4);
        assertThat(stats.dropped()).isEqualTo(5);
        assertThat(stats.handedBack()).isEqualTo(6);
        assertThat(stats.rejected()).isEqualTo(7);
        assertThat(stats.accepted()).isEqualTo(22);
    }

    @Test
    void aTaskCancelledWhileItRunsCountsOnce() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<?> future = pool.submit(gate);
        gate.awaitArrivals(1);
        future.cancel(true);
        awaitIdle(pool);
        assertThat(pool.stats().cancelled()).isEqualTo(1);
        assertThat(pool.stats().ended()).isEqualTo(1);
    }

    @Test
    void theSameRunnableRunsOnceForEachSubmission() {
        TaskPool pool = pools.create();
        AtomicInteger runs = new AtomicInteger();
        Runnable task = runs::incrementAndGet;
        repeat(5000, () -> pool.execute(task));
        awaitIdle(pool);
        assertThat(runs).hasValue(5000);
    }

    @Test
    void aTaskFromAnotherPoolsHandlerIsAnOrdinaryRunnable() {
        TaskPool second = pools.create(b -> b.threads(1));
        TaskPool first = pools.create(
                b -> b.threads(1).queueCapacity(0).whenFull(Overflow.handler((task, full) -> second.tryExecute(task))));
        pools.occupy(first, 1);
        assertThat(Pools.owns(second, result(first.submit(Thread::currentThread))))
                .isTrue();
        awaitIdle(second);
        assertThat(second.stats().completed()).isEqualTo(1);
        assertThat(first.stats().ended()).isEqualTo(1);
    }
}
