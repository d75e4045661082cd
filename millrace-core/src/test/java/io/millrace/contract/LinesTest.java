package io.millrace.contract;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Blocking;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantees 7 and 17: a line for one scarce thing stays short, and waits that only look like one get their threads. */
class LinesTest extends ContractTest {
    private static final int MAX = Math.max(256, 4 * CORES);
    private static final int PERMITS = 4;

    /** A line at a lock may be so much longer, in case tasks further back want another lock. */
    private static final int MORE_AT_A_LOCK = 16;

    /** The holders, a short line, and what the pool adds over many seconds to a line that stands still. */
    private static final int FEW = 2 * CORES + 2 * PERMITS + MORE_AT_A_LOCK + 16;

    private static final int CROWD = 2 * FEW;

    /** Several times what a pool that saw no line would need to pass {@link #FEW}. */
    private static final Duration A_WHILE = Duration.ofMillis(600);

    /** Runs code while it holds a scarce thing. */
    interface Scarce {
        void use(Runnable holding) throws Exception;
    }

    /** A pool of things in which waiters use the monitor, with a time limit. */
    private static final class Lender {
        private int free = PERMITS;

        synchronized void borrow() throws InterruptedException {
            while (free == 0) {
                wait(60_000);
            }
            free--;
        }

        synchronized void giveBack() {
            free++;
            notifyAll();
        }
    }

    static Stream<Named<Scarce>> scarceThings() {
        Object monitor = new Object();
        Semaphore permits = new Semaphore(PERMITS, true);
        BlockingQueue<String> things = new ArrayBlockingQueue<>(PERMITS, true, Collections.nCopies(PERMITS, "thing"));
        Lender lender = new Lender();
        return Stream.of(
                Named.of("a monitor", holding -> {
                    synchronized (monitor) {
                        holding.run();
                    }
                }),
                Named.of("a lock", locking(new ReentrantLock())),
                Named.of("a write lock", locking(new ReentrantReadWriteLock().writeLock())),
                Named.of("a semaphore", holding -> {
                    permits.acquire();
                    holding.run();
                    permits.release();
                }),
                Named.of("a queue of things", holding -> {
                    String thing = things.poll(1, MINUTES);
                    holding.run();
                    things.add(thing);
                }),
                Named.of("a lender that uses wait", holding -> {
                    lender.borrow();
                    holding.run();
                    lender.giveBack();
                }));
    }

    private static Scarce locking(Lock lock) {
        return holding -> {
            lock.lock();
            try {
                holding.run();
            } finally {
                lock.unlock();
            }
        };
    }

    /** Blocks as a call to a database does, on nothing that the tasks share. */
    private static Runnable sleepingUntil(Gate gate) {
        return () -> {
            while (!gate.isOpen()) {
                sleeping(10).run();
            }
        };
    }

    /** A submitter that lost its CPU part of the way would make the rest look like traffic, which is let past a line. */
    private static void submitTogether(TaskPool pool, int times, Runnable submission) {
        pool.pause();
        repeat(times, submission);
        pool.resume();
    }

    @ParameterizedTest
    @MethodSource("scarceThings")
    void aLineBehindStuckHoldersStaysShort(Scarce thing) {
        TaskPool pool = pools.create();
        Runnable holding = sleepingUntil(pools.gate());
        submitTogether(pool, 2 * MAX, () -> pool.execute(() -> unchecked(() -> thing.use(holding))));
        stays(A_WHILE, () -> assertThat(pool.stats().threads()).isLessThanOrEqualTo(FEW));
    }

    @ParameterizedTest
    @MethodSource("scarceThings")
    void aLineThatMovesStaysShort(Scarce thing) {
        TaskPool pool = pools.create();
        Gate over = pools.gate();
        Runnable holding = () -> sleeping(over.isOpen() ? 0 : 30).run();
        submitTogether(pool, 10 * MAX, () -> pool.execute(() -> unchecked(() -> thing.use(holding))));
        stays(A_WHILE, () -> assertThat(pool.stats().threads()).isLessThanOrEqualTo(FEW));
    }

    @ParameterizedTest
    @MethodSource("scarceThings")
    void soDoesOneOfTasksThatDeclareTheirBlocking(Scarce thing) {
        TaskPool pool = pools.create();
        Runnable holding = sleepingUntil(pools.gate());
        submitTogether(
                pool,
                2 * MAX,
                () -> pool.execute(() -> {
                    try (Blocking unused = pool.blocking()) {
                        unchecked(() -> thing.use(holding));
                    }
                }));
        stays(() -> assertThat(pool.stats().threads()).isLessThanOrEqualTo(FEW + CORES));
    }

    @Test
    void soDoesOneThatOnlySomeTasksJoin() {
        TaskPool pool = pools.create();
        Runnable holding = sleepingUntil(pools.gate());
        Scarce thing = locking(new ReentrantLock());
        AtomicInteger joined = new AtomicInteger();
        submitTogether(pool, 2 * MAX, () -> {
            repeat(3, () -> pool.execute(sleeping(1)));
            pool.execute(() -> unchecked(() -> {
                joined.incrementAndGet();
                thing.use(holding);
            }));
        });
        stays(A_WHILE, () -> assertThat(joined).hasValueLessThanOrEqualTo(FEW));
    }

    @Test
    void aBurstIsNotGivenEveryParkedWorker() {
        TaskPool pool = pools.create();
        pools.occupy(pool, MAX).open();
        awaitIdle(pool);
        Runnable holding = sleepingUntil(pools.gate());
        Scarce thing = locking(new ReentrantLock());
        submitTogether(pool, 2 * MAX, () -> pool.execute(() -> unchecked(() -> thing.use(holding))));
        stays(A_WHILE, () -> assertThat(pool.stats().busyThreads()).isLessThanOrEqualTo(4 * CORES + 48));
    }

    @Test
    void aMethodThatOnlySoundsLikeALenderMakesNoLine() {
        TaskPool pool = pools.create();
        List<CompletableFuture<String>> answers =
                Stream.generate(CompletableFuture<String>::new).limit(CROWD).toList();
        AtomicInteger waiting = new AtomicInteger();
        answers.forEach(answer -> pool.execute(() -> checkout(answer, waiting)));
        try {
            until("every task waits for its answer", () -> waiting.get() == CROWD);
        } finally {
            answers.forEach(answer -> answer.complete("paid"));
        }
    }

    private static void checkout(CompletableFuture<String> answer, AtomicInteger waiting) {
        waiting.incrementAndGet();
        unchecked(() -> answer.get(1, MINUTES));
    }

    @Test
    void aFullQueueStartsNoThreadForALineThatHasBeenSeen() {
        TaskPool pool = pools.create(b -> b.queueCapacity(1_000));
        Runnable holding = sleepingUntil(pools.gate());
        Scarce thing = locking(new ReentrantLock());
        Runnable task = () -> unchecked(() -> thing.use(holding));
        submitTogether(pool, 500, () -> pool.execute(task));
        // A worker is mostly added to such a line only when it has stood for a time. On a busy machine that can be
        // sooner.
        until("a worker has been added", () -> pool.stats().threads() > CORES + 2);
        stays(A_WHILE, () -> assertThat(pool.stats().threads()).isLessThanOrEqualTo(FEW));
        fill(pool, task);
        assertThat(pool.stats().threads()).isLessThanOrEqualTo(FEW);
    }

    @Test
    void norForTasksThatCompute() {
        TaskPool pool = pools.create(b -> b.queueCapacity(1_000));
        Gate gate = pools.gate();
        repeat(CORES, () -> pool.execute(gate::spin));
        gate.awaitArrivals(CORES);
        repeat(500, () -> pool.execute(gate::spin));
        gate.awaitArrivals(CORES + 1);
        fill(pool, gate::spin);
        assertThat(pool.stats().queued()).isEqualTo(1_000);
        // Long computations get as many workers again as there are cores, or eight, and then one for each stall.
        assertThat(pool.stats().threads()).isLessThanOrEqualTo(CORES + Math.max(8, CORES) + 6);
    }

    static Stream<Named<ThrowingRunnable>> meetings() {
        CountDownLatch latch = new CountDownLatch(CROWD);
        CyclicBarrier barrier = new CyclicBarrier(CROWD);
        Phaser phaser = new Phaser(CROWD);
        CompletableFuture<Void> future = new CompletableFuture<>();
        AtomicInteger atFuture = new AtomicInteger();
        Semaphore semaphore = new Semaphore(1 - CROWD);
        Object monitor = new Object();
        AtomicInteger atMonitor = new AtomicInteger();
        return Stream.of(
                Named.of("a latch", () -> {
                    latch.countDown();
                    await(latch);
                }),
                Named.of("a barrier", () -> barrier.await(1, MINUTES)),
                Named.of("a phaser", phaser::arriveAndAwaitAdvance),
                Named.of("a future", () -> {
                    if (atFuture.incrementAndGet() == CROWD) {
                        future.complete(null);
                    }
                    future.get();
                }),
                Named.of("a semaphore that nobody holds", () -> {
                    semaphore.release();
                    semaphore.acquire();
                    semaphore.release();
                }),
                Named.of("a monitor", () -> {
                    synchronized (monitor) {
                        atMonitor.incrementAndGet();
                        while (atMonitor.get() < CROWD) {
                            monitor.wait();
                        }
                        monitor.notifyAll();
                    }
                }));
    }

    @ParameterizedTest
    @MethodSource("meetings")
    void tasksThatMustAllMeetGetTheirThreads(ThrowingRunnable meeting) {
        meet(pools.create(b -> b.threads(0, 2 * CROWD)), meeting);
    }

    @ParameterizedTest
    @MethodSource("meetings")
    void alsoBesideAWorkerThatIsBlockedOnSomethingElse(ThrowingRunnable meeting) {
        TaskPool pool = pools.create(b -> b.threads(0, 2 * CROWD));
        pool.execute(sleepingUntil(pools.gate()));
        meet(pool, meeting);
    }

    private static void meet(TaskPool pool, ThrowingRunnable meeting) {
        CountDownLatch met = new CountDownLatch(CROWD);
        repeat(
                CROWD,
                () -> pool.execute(() -> {
                    unchecked(meeting);
                    met.countDown();
                }));
        await(met);
    }

    @Test
    void consumersThatWaitOnOneQueueDoNotKeepOtherWorkOut() {
        TaskPool pool = pools.create();
        pool.execute(sleepingUntil(pools.gate()));
        BlockingQueue<String> messages = new LinkedBlockingQueue<>();
        repeat(FEW, () -> pool.execute(() -> unchecked(messages::take)));
        List<? extends CompletableFuture<?>> others =
                IntStream.range(0, 200).mapToObj(i -> pool.submit(sleeping(2))).toList();
        result(CompletableFuture.allOf(others.toArray(CompletableFuture[]::new)));
        repeat(FEW, () -> messages.add("stop"));
    }

    @Test
    void clientsOfAnAsynchronousDriverGetTheirThreads() {
        TaskPool pool = pools.create();
        TaskPool driver = pools.create(b -> b.threads(1));
        Gate over = pools.gate();
        pool.execute(sleepingUntil(over));
        repeat(
                50_000,
                () -> pool.execute(() -> {
                    if (!over.isOpen()) {
                        CountDownLatch reply = new CountDownLatch(1);
                        driver.schedule(reply::countDown, Duration.ofMillis(50));
                        await(reply);
                    }
                }));
        until("the pool has grown", () -> pool.stats().threads() >= CROWD);
        over.open();
        awaitIdle(pool);
    }
}
