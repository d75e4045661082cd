package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 16: what a waiting worker has submitted starts before further parents do, however it waits. */
class ChildrenFirstTest extends ContractTest {
    private final Queue<Object> order = new ConcurrentLinkedQueue<>();
    private volatile boolean over;

    /** The ways in which a parent hands out a child and waits for it. */
    enum Wait {
        GET,
        TIMED_GET,
        ALL_OF,
        PLAIN_FUTURE,
        LATCH,
        MONITOR,
        BATCH;

        void forChild(Submitter children, Runnable child) {
            switch (this) {
                case GET -> children.submit(child).join();
                case TIMED_GET -> result(children.submit(child));
                case ALL_OF ->
                    CompletableFuture.allOf(children.submit(child), children.submit(NOTHING))
                            .join();
                case PLAIN_FUTURE -> CompletableFuture.runAsync(child, children).join();
                case LATCH, BATCH -> {
                    CountDownLatch done = new CountDownLatch(1);
                    Runnable task = () -> {
                        child.run();
                        done.countDown();
                    };
                    if (this == LATCH) {
                        children.execute(task);
                    } else {
                        children.executeAll(List.of(task));
                    }
                    await(done);
                }
                case MONITOR -> {
                    AtomicBoolean done = new AtomicBoolean();
                    Object monitor = new Object();
                    children.execute(() -> {
                        child.run();
                        synchronized (monitor) {
                            done.set(true);
                            monitor.notifyAll();
                        }
                    });
                    synchronized (monitor) {
                        while (!done.get()) {
                            unchecked(monitor::wait);
                        }
                    }
                }
            }
        }
    }

    @AfterEach
    void endTheLoops() {
        over = true;
    }

    static Stream<Object[]> waitsAndCapacities() {
        return Stream.of(Wait.values())
                .flatMap(wait -> Stream.of(64, 65_536).map(capacity -> new Object[] {wait, capacity}));
    }

    @ParameterizedTest
    @MethodSource("waitsAndCapacities")
    void aChildStartsBeforeOlderOutsideWork(Wait wait, int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity).aging(FOREVER));
        assertChildGoesFirst(pool, pool, pool, pool, wait);
    }

    /** One child would go first anyway, since what workers submit gets three picks in four. */
    @Test
    void soDoAllItsSiblings() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        Gate worker = pools.occupy(pool, 1);
        Gate parent = pools.gate();
        pool.execute(() -> {
            repeat(12, () -> pool.execute(() -> order.add("child")));
            parent.run();
        });
        Waits.untilWaiting(parent.awaitArrivals(1).threads().get(0));
        repeat(12, () -> pool.execute(() -> order.add("outside")));

        worker.open();

        until("all have run", () -> order.size() == 24);
        assertThat(order.stream().limit(12)).containsOnly("child");
    }

    @ParameterizedTest
    @EnumSource
    void alsoInAnotherPool(Wait wait) {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        pools.occupy(pool, 1);
        assertChildGoesFirst(pool, pools.create(), pool, pool, wait);
    }

    @ParameterizedTest
    @CsvSource({"HIGH, HIGH", "HIGH, NORMAL", "HIGH, LOW", "NORMAL, LOW", "LOW, LOW"})
    void aChildInheritsThePriorityOfItsWaitingParent(Priority parents, Priority children) {
        TaskPool pool = pools.create(b -> b.threads(3).aging(FOREVER));
        pools.occupy(pool, 1);
        assertChildGoesFirst(
                pool, pool.withPriority(parents), pool.withPriority(children), pool.withPriority(parents), Wait.LATCH);
    }

    @Test
    void aChildWithAKeyGoesFirstToo() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        assertChildGoesFirst(pool, pool, pool.withKey("k"), pool, Wait.LATCH);
    }

    @ParameterizedTest
    @CsvSource({"64, LATCH", "65536, LATCH", "65536, ALL_OF"})
    void soDoTheOutsideTasksThatAreAheadOfItInItsKey(int capacity, Wait wait) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity).aging(FOREVER));
        Gate worker = pools.occupy(pool, 1);
        Gate before = pools.gate();
        pool.execute(() -> {
            before.run();
            wait.forChild(pool.withKey("k"), () -> order.add("child"));
        });
        Thread parent = before.awaitArrivals(1).threads().get(0);
        repeat(20, () -> pool.execute(() -> order.add("outside")));
        repeat(2, () -> pool.withKey("k").submit(() -> order.add("earlier")));
        before.open();
        until("the child waits", () -> pool.stats().queued() > 22 && Waits.isWaiting(parent));

        worker.open();
        awaitIdle(pool);

        assertThat(List.copyOf(order).subList(0, 3)).containsExactly("earlier", "earlier", "child");
    }

    @Test
    void theLastWorkerServesChildrenBeforeMoreUrgentOutsideWork() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(FOREVER));
        assertChildGoesFirst(pool, pool, pool, pool.withPriority(HIGH), Wait.LATCH);
    }

    @Test
    void whileThreadsAreLeftUrgentOutsideWorkStillOutranksTheChildrenOfALesserParent() {
        TaskPool pool = pools.create(b -> b.threads(3).aging(FOREVER));
        pools.occupy(pool, 1);
        runOneParent(pool, pool, pool, pool.withPriority(HIGH), Wait.LATCH);
        assertThat(List.copyOf(order).indexOf("child")).isEqualTo(20);
    }

    private void assertChildGoesFirst(
            TaskPool pool, Submitter parents, Submitter children, Submitter outside, Wait wait) {
        runOneParent(pool, parents, children, outside, wait);
        assertThat(order.peek()).isEqualTo("child");
    }

    /** One worker of the pool is held until outside work, and after it a child, are waiting. */
    private void runOneParent(TaskPool pool, Submitter parents, Submitter children, Submitter outside, Wait wait) {
        Gate worker = pools.occupy(pool, 1);
        CountDownLatch outsideQueued = new CountDownLatch(1);
        Gate started = pools.gate();
        started.open();
        parents.execute(() -> {
            started.run();
            while (outsideQueued.getCount() > 0) {
                Thread.onSpinWait();
            }
            wait.forChild(children, () -> order.add("child"));
        });
        Thread parent = started.awaitArrivals(1).threads().get(0);
        repeat(20, () -> outside.execute(() -> order.add("outside")));
        outsideQueued.countDown();
        until(
                "the child waits, or its parent has run it",
                () -> !order.isEmpty() || (pool.stats().queued() > 20 && Waits.isWaiting(parent)));
        worker.open();
        until("all have run", () -> order.size() == 21);
    }

    @ParameterizedTest
    @EnumSource
    void manyParentsFinishOnTheDefaultPool(Wait wait) {
        TaskPool pool = pools.create();
        runParents(pool, 1000, () -> wait.forChild(pool, sleeping(1)));
    }

    @ParameterizedTest
    @EnumSource(names = {"GET", "ALL_OF", "LATCH"})
    void andInARingOfPools(Wait wait) {
        TaskPool first = pools.create();
        TaskPool second = pools.create();
        runParents(first, 1000, () -> wait.forChild(second, () -> wait.forChild(first, sleeping(1))));
    }

    @ParameterizedTest
    @EnumSource(names = {"TIMED_GET", "ALL_OF", "LATCH"})
    void parentsThatFillTheDefaultPoolBeforeAnyHasAChildStillFinish(Wait wait) {
        TaskPool pool = pools.create();
        int max = pool.config().maxThreads();
        CountDownLatch allRunning = new CountDownLatch(max);
        runParents(pool, max + 50, () -> {
            allRunning.countDown();
            await(allRunning);
            wait.forChild(pool, () -> wait.forChild(pool, NOTHING));
        });
        until("the pool is back within its maximum", () -> pool.stats().threads() <= max);
    }

    @Test
    void aMaximumThatTheUserChoseIsNeverPassed() {
        TaskPool pool = pools.create(b -> b.threads(0, 2));
        Gate both = pools.gate();
        Gate after = pools.gate();
        repeat(
                2,
                () -> pool.execute(() -> {
                    both.run();
                    pool.execute(() -> order.add("child"));
                    after.run();
                }));
        both.awaitArrivals(2).open();
        after.awaitArrivals(2);
        stays(Duration.ofMillis(150), () -> assertThat(order).isEmpty());
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void childrenGetAThreadUnderEverySizing(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.sizing(sizing));
        runParents(pool, 4 * Pools.CORES, () -> Wait.LATCH.forChild(pool, NOTHING));
    }

    @Test
    void aTreeOfWaitsWithMoreNodesThanThreadsFinishes() {
        TaskPool pool = pools.create();
        assertThat(result(pool.submit(() -> leaves(pool, 11)))).isEqualTo(2048);
    }

    private static int leaves(TaskPool pool, int depth) {
        if (depth == 0) {
            return 1;
        }
        CompletableFuture<Integer> left = CompletableFuture.supplyAsync(() -> leaves(pool, depth - 1), pool);
        CompletableFuture<Integer> right = CompletableFuture.supplyAsync(() -> leaves(pool, depth - 1), pool);
        return left.join() + right.join();
    }

    @ParameterizedTest
    @ValueSource(strings = {"parked", "polling", "long-lived"})
    void anUnrelatedBlockedWorkerDoesNotDisableTheRescue(String how) {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        switch (how) {
            case "parked" -> pool.execute(gate);
            case "polling" ->
                pool.execute(() -> {
                    while (!gate.isOpen()) {
                        sleeping(5).run();
                    }
                });
            default -> pool.asLongLived().execute(gate::spin);
        }
        runParents(pool, 50, () -> Wait.GET.forChild(pool, NOTHING));
    }

    @Test
    void aWaiterRunsATaskOfItsOwnPoolThatItNeedsThroughAnother() {
        TaskPool first = pools.create(b -> b.threads(1));
        TaskPool second = pools.create(b -> b.threads(1));
        runParents(first, 50, () -> Wait.GET.forChild(second, () -> Wait.GET.forChild(first, NOTHING)));
    }

    @Test
    void aParentThatAlwaysHasChildrenDoesNotStarveOutsideWork() {
        TaskPool pool = pools.create(b -> b.threads(2).aging(Duration.ofMillis(5)));
        Semaphore inFlight = new Semaphore(50);
        CountDownLatch flowing = new CountDownLatch(1);
        pool.execute(() -> {
            while (!over) {
                inFlight.acquireUninterruptibly(10);
                repeat(
                        10,
                        () -> pool.execute(() -> {
                            // It ends only while its parent waits, so every pick finds the parent waiting.
                            inFlight.release();
                            while (!over && !(inFlight.hasQueuedThreads() && inFlight.availablePermits() < 10)) {
                                Thread.yield();
                            }
                            sleeping(1).run();
                            flowing.countDown();
                        }));
            }
        });
        await(flowing);
        repeat(5, () -> result(pool.submit(NOTHING)));
        over = true;
    }

    @Test
    void aPoolDoesNotKeepAliveAnotherWhoseWorkerSubmittedToIt() {
        TaskPool pool = pools.create();
        TaskPool other = TaskPool.builder(Pools.uniqueName()).build();
        result(other.submit(() -> pool.execute(NOTHING)));
        other.close();
        WeakReference<TaskPool> closed = new WeakReference<>(other);
        other = null;
        untilCollected(closed);
    }

    private static void runParents(TaskPool pool, int count, Runnable parent) {
        range(count).stream().map(i -> pool.submit(parent)).toList().forEach(Waits::result);
    }
}
