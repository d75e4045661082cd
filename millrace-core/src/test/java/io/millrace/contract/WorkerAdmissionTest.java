package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.LIMIT_REACHED;
import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.TaskRejectedException.Reason.TIMED_OUT;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 8: a worker gets back-pressure, and passes the capacity only when nothing else can end its wait. */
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

    @ParameterizedTest
    @ValueSource(ints = {4, 2000})
    void aWorkerIsHeldToTheCapacityHoweverLongTasksTake(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity).whenFull(Overflow.block()));
        Gate slow = pools.occupy(pool, 1);
        TaskFuture<?> producer = pool.submit(() -> repeat(10_000, () -> pool.execute(NOTHING)));
        int slack = capacity > 1024 ? 256 : 0;

        until("the queue is full", () -> pool.stats().queued() >= capacity + slack);
        stays(Duration.ofMillis(300), () -> assertThat(pool.stats().queued()).isEqualTo(capacity + slack));
        slow.open();

        result(producer);
    }

    @Test
    void andIsRefusedWhenItsTimeIsUpLikeAnyone() {
        TaskPool pool =
                pools.create(b -> b.threads(2).queueCapacity(0).whenFull(Overflow.block(Duration.ofMillis(30))));
        pools.occupy(pool, 1);

        assertRefusal(TIMED_OUT, failure(pool.submit(() -> pool.execute(MUST_NOT_RUN))));
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void producersOnEveryCoreGetAConsumerAndPassNothing(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.sizing(sizing).queueCapacity(4).whenFull(Overflow.block()));
        Phaser together = new Phaser(Pools.CORES);
        AtomicLong most = new AtomicLong();
        range(Pools.CORES).stream()
                .map(i -> pool.submit(() -> {
                    together.arriveAndAwaitAdvance();
                    repeat(200, () -> {
                        pool.execute(NOTHING);
                        most.accumulateAndGet(pool.stats().queued(), Math::max);
                    });
                }))
                .toList()
                .forEach(Waits::result);

        assertThat(most).hasValueLessThanOrEqualTo(4);
    }

    @Test
    void ofSeveralStuckProducersOnlyOnePasses() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(4).whenFull(Overflow.block()));
        Phaser together = new Phaser(3);
        Gate finished = pools.gate();
        repeat(
                3,
                () -> pool.execute(() -> {
                    together.arriveAndAwaitAdvance();
                    repeat(1000, () -> pool.execute(NOTHING));
                    finished.spin();
                }));

        finished.awaitArrivals(1);

        stays(() -> assertThat(pool.stats().queued()).isBetween(1000L, 1004L));
    }

    @Test
    void aWorkerThatWaitsForAFutureOrIsLongLivedWillMakeNoRoom() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(1).whenFull(Overflow.block()));
        TaskFuture<Void> produced = pool.newFuture();
        pools.occupy(pool.asLongLived(), 1);
        TaskFuture<?> waiter = pool.submit(() -> produced.join());
        pool.execute(() -> {
            repeat(100, () -> pool.execute(NOTHING));
            produced.complete(null);
        });

        result(waiter);
    }

    @Test
    void aTreeFinishesBesideAWorkerThatNeverReturns() {
        TaskPool pool = pools.create(b -> b.threads(4).queueCapacity(2).whenFull(Overflow.block()));
        pools.occupy(pool, 1);

        pool.execute(() -> branch(pool, 8));

        until("the tree is done", () -> pool.stats().completed() == 511);
    }

    @Test
    void aQueueThatFeedsItselfKeepsEveryWorkerBusy() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(2).whenFull(Overflow.block()));
        Gate deep = pools.gate();
        AtomicInteger pages = new AtomicInteger();

        pool.execute(() -> pool.execute(() -> crawl(pool, pages, deep))); // A task from outside gets no credit.

        // Had they to pass in turn, two would still be waiting for room.
        deep.awaitArrivals(3);
    }

    private static void crawl(TaskPool pool, AtomicInteger pages, Gate deep) {
        if (pages.incrementAndGet() > 100) {
            deep.spin();
        } else {
            repeat(5, () -> pool.execute(() -> crawl(pool, pages, deep)));
        }
    }

    @ParameterizedTest
    @CsvSource({"2, 1, 0", "2, 1, 4", "2, 3, 4", "3, 2, 1"})
    void poolsThatFeedEachOtherInARingFinish(int size, int threads, int capacity) {
        List<TaskPool> ring = range(size).stream()
                .map(i -> pools.create(
                        b -> b.threads(0, threads).queueCapacity(capacity).whenFull(Overflow.block())))
                .toList();
        CountDownLatch done = new CountDownLatch(300);

        repeat(300, () -> hop(ring, 0, done));

        await(done);
    }

    private static void hop(List<TaskPool> ring, int hops, CountDownLatch done) {
        ring.get(hops % ring.size()).execute(hops == 7 ? done::countDown : () -> hop(ring, hops + 1, done));
    }

    @Test
    void soDoStagesThatAreSentBackAndForth() {
        Consumer<PoolBuilder> small = b -> b.threads(1).queueCapacity(1).whenFull(Overflow.block());
        TaskPool first = pools.create(small);
        TaskPool second = pools.create(small);
        TaskFuture<Integer> start = first.newFuture();
        List<TaskFuture<Integer>> ends = range(200).stream()
                .map(i -> start.thenApplyAsync(n -> n + 1, first)
                        .thenApplyAsync(n -> n + 1, second)
                        .thenApplyAsync(n -> n + 1, first)
                        .thenApplyAsync(n -> n + 1, second))
                .toList();

        start.complete(0);

        assertThat(ends).map(Waits::result).containsOnly(4);
    }

    @Test
    void tasksThatFeedEachOthersKeysFinishThoughThePoolIsBusy() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(2).whenFull(Overflow.block()));
        Gate busy = pools.gate();
        pool.execute(busy::spin);
        Phaser together = new Phaser(2);

        range(2).stream()
                .map(key -> pool.withKey(key).submit(() -> {
                    together.arriveAndAwaitAdvance();
                    repeat(20, () -> pool.withKey(1 - key).execute(NOTHING));
                }))
                .toList()
                .forEach(Waits::result);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void neitherAHelperNorTheJdksTimerWaitsForRoomOrRunsATask(boolean callerRuns) {
        TaskPool full = pools.create(
                b -> b.threads(1).queueCapacity(0).whenFull(callerRuns ? Overflow.callerRuns() : Overflow.block()));
        pools.occupy(full, 1);
        TaskPool other = pools.create();
        other.pause();

        // A callback that is added too late runs on this thread, so it is added while the task cannot yet expire.
        TaskFuture<Void> start = other.newFuture();
        start.thenRunAsync(NOTHING, other.withQueueTimeout(Duration.ofMillis(50)))
                .exceptionally(timeout -> {
                    full.execute(NOTHING);
                    return null;
                });
        pools.run(() -> start.complete(null));
        CompletableFuture.delayedExecutor(1, MILLISECONDS, full).execute(NOTHING);

        until("both are queued", () -> full.stats().queued() == 2);
        assertThat(full.stats().ranInCaller()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aSubmitterThatHoldsALockWhichItsTasksNeedPasses(boolean inside, boolean monitor) {
        TaskPool pool = pools.create(b -> b.queueCapacity(8).whenFull(Overflow.block()));
        ReentrantLock lock = new ReentrantLock();
        Object mutex = new Object();
        Consumer<Runnable> locked = action -> {
            if (monitor) {
                synchronized (mutex) {
                    action.run();
                }
                return;
            }
            lock.lock();
            try {
                action.run();
            } finally {
                lock.unlock();
            }
        };
        CountDownLatch done = new CountDownLatch(2000);
        Runnable startAll =
                () -> locked.accept(() -> repeat(2000, () -> pool.execute(() -> locked.accept(done::countDown))));

        if (inside) {
            pool.execute(startAll);
        } else {
            pools.run(startAll::run);
        }

        await(done);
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
    void anotherPoolsWorkerWaitsLikeAnOutsider() {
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

    @Test
    void aProducerWhoseTasksAllWaitForItToOpenALatchGetsThemAllIn() {
        TaskPool pool = pools.create(b -> b.threads(3).queueCapacity(100));
        CountDownLatch start = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(5_000);
        try {
            Waits.result(pool.submit(() -> {
                for (int i = 0; i < 5_000; i++) {
                    pool.submit(() -> {
                        start.await();
                        done.countDown();
                        return null;
                    });
                }
            }));
        } finally {
            start.countDown();
        }

        Waits.await(done);
    }
}
