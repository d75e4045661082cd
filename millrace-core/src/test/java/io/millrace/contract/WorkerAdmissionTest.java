package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.LIMIT_REACHED;
import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.TaskRejectedException.Reason.TIMED_OUT;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 8: a policy that waits never deadlocks a pool on itself. */
class WorkerAdmissionTest extends ContractTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 16})
    void aLoneWorkersTasksAreAcceptedBeyondTheCapacityInOrder(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(capacity).whenFull(Overflow.block()));
        Queue<Integer> order = new ConcurrentLinkedQueue<>();
        long queued = result(pool.submit(() -> {
            range(20_000).forEach(i -> pool.execute(() -> order.add(i)));
            return pool.stats().queued();
        }));
        awaitIdle(pool);
        assertThat(queued).isEqualTo(20_000);
        assertThat(List.copyOf(order)).isEqualTo(range(20_000));
    }

    @Test
    void aWorkerDoesNotWaitAgainForEachTaskWhileTheQueueStandsStill() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2).whenFull(Overflow.block()));
        pools.occupy(pool, 1);
        // At 10 ms each, this would take over a quarter of an hour.
        result(pool.submit(() -> repeat(100_000, () -> pool.execute(NOTHING))));
    }

    @Test
    void workersThatAllSubmitToAFullQueueGoOn() {
        TaskPool pool = pools.create(b -> b.threads(4).queueCapacity(1).whenFull(Overflow.block()));
        Phaser together = new Phaser(4);
        repeat(
                4,
                () -> pool.execute(() -> {
                    together.arriveAndAwaitAdvance();
                    repeat(200, () -> pool.execute(NOTHING));
                }));
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(804);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aTreeOfTasksFinishes(Config config) {
        TaskPool pool = pools.create(config);
        pool.execute(() -> branch(pool, 10));
        awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(2047);
    }

    private static void branch(TaskPool pool, int depth) {
        repeat(depth == 0 ? 0 : 2, () -> pool.execute(() -> branch(pool, depth - 1)));
    }

    @Test
    void aWorkerIsHeldToTheCapacityWhileTasksKeepLeaving() {
        // A consumer that loses its core for 10 ms rightly lets the producer through, so one clean round is proof.
        until("a round in which the producer is held back", () -> {
            TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(4).whenFull(Overflow.block()));
            long longest = result(pool.submit(() -> {
                CountDownLatch consuming = new CountDownLatch(1);
                pool.execute(consuming::countDown);
                await(consuming);
                long most = 0;
                for (int i = 0; i < 40; i++) {
                    pool.execute(() -> compute(Duration.ofNanos(200_000)));
                    most = Math.max(most, pool.stats().queued());
                }
                return most;
            }));
            pool.close();
            return longest <= 4 + 1;
        });
    }

    @Test
    void outsidersWaitUntilTheExcessIsGone() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(2));
        Gate first = pools.gate();
        pool.execute(() -> {
            pool.execute(first);
            repeat(5, () -> pool.execute(NOTHING));
        });
        first.awaitArrivals(1);
        assertThat(pool.tryExecute(MUST_NOT_RUN)).isFalse();
    }

    @Test
    void aWorkerIsRefusedOnlyAtTheCeiling() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.block()));
        AtomicInteger taken = new AtomicInteger();
        Throwable refusal = failure(pool.submit(() -> repeat(5_000_000, () -> {
            pool.execute(NOTHING);
            taken.incrementAndGet();
        })));
        assertRefusal(LIMIT_REACHED, refusal);
        assertThat(taken).hasValue(1 + 4_194_304);
    }

    @Test
    void anotherPoolsWorkerIsAnOutsider() {
        TaskPool pool =
                pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block(Duration.ofMillis(30))));
        pools.occupy(pool, 1);
        assertRefusal(TIMED_OUT, failure(pools.create().submit(() -> pool.execute(MUST_NOT_RUN))));
    }

    @Test
    void theOtherPoliciesTreatAWorkerLikeAnyone() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.reject()));
        result(pool.submit(() -> {
            TaskFuture<?> oldest = pool.submit(MUST_NOT_RUN);
            assertRefused(QUEUE_FULL, () -> pool.execute(MUST_NOT_RUN));
            pool.reconfigure(b -> b.whenFull(Overflow.discard()));
            assertThat(pool.submit(MUST_NOT_RUN)).isCancelled();
            pool.reconfigure(b -> b.whenFull(Overflow.callerRuns()));
            assertThat(pool.submit(Thread::currentThread)).isCompletedWithValue(Thread.currentThread());
            pool.reconfigure(b -> b.whenFull(Overflow.discardOldest()));
            pool.execute(NOTHING);
            assertThat(oldest).isCancelled();
        }));
    }
}
