package io.millrace.contract;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Test;

/** Guarantee 17: {@link Sizing#adaptive()} grows for workers that block, and only where threads help. */
class AdaptiveSizingTest extends ContractTest {
    private static final int MANY = CORES + 10;

    private void assertBlockedWorkersAreReplaced(Runnable blocks) {
        TaskPool pool = pools.create();
        CountDownLatch started = new CountDownLatch(MANY);
        repeat(
                MANY,
                () -> pool.execute(() -> {
                    started.countDown();
                    blocks.run();
                }));
        // Growth for a stall alone, at doubling intervals, would take minutes.
        await(started);
        awaitResize(pool, Resize.Reason.BLOCKED_WORKERS);
        assertThat(pool.stats().busyThreads()).isEqualTo(MANY);
    }

    @Test
    void parkedWorkersAreReplaced() {
        assertBlockedWorkersAreReplaced(pools.gate());
    }

    @Test
    void sleepingWorkersAreReplaced() {
        Gate gate = pools.gate();
        assertBlockedWorkersAreReplaced(() -> {
            while (!gate.isOpen()) {
                sleeping(20).run();
            }
        });
    }

    @Test
    void workersAtAMonitorAreReplaced() {
        Object monitor = new Object();
        AtomicInteger passed = new AtomicInteger();
        synchronized (monitor) {
            assertBlockedWorkersAreReplaced(() -> {
                synchronized (monitor) {
                    passed.incrementAndGet();
                }
            });
            assertThat(passed).hasValue(0);
        }
    }

    @Test
    void workersThatWaitForSomeoneElsesFutureAreReplaced() {
        TaskFuture<?> foreign = pools.create().submit(pools.gate());
        assertBlockedWorkersAreReplaced(CompletableFuture.allOf(foreign)::join);
    }

    @Test
    void workersInASocketReadAreReplaced() throws IOException {
        List<Socket> sockets = new ArrayList<>();
        Queue<Socket> readers = new ConcurrentLinkedQueue<>();
        try (ServerSocket server = new ServerSocket(0, MANY, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < MANY; i++) {
                readers.add(new Socket(server.getInetAddress(), server.getLocalPort()));
                sockets.add(server.accept());
            }
            assertBlockedWorkersAreReplaced(() -> unchecked(() -> {
                try (Socket socket = readers.remove()) {
                    assertThat(socket.getInputStream().read()).isEqualTo(-1);
                }
            }));
        } finally {
            for (Socket socket : sockets) {
                socket.close();
            }
        }
    }

    @Test
    void growthGoesToTheMaximumAndNoFurther() {
        TaskPool pool = pools.create(b -> b.threads(0, MANY));
        Gate gate = pools.gate();
        repeat(2 * MANY, () -> pool.execute(gate));
        gate.awaitArrivals(MANY);
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(MANY));
    }

    @Test
    void blockedWorkersAreNotReplacedWhileNoWorkWaits() {
        TaskPool pool = pools.create();
        pools.occupy(pool, CORES);
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(CORES));
    }

    @Test
    void shortSleepsThatKeepCompletingGetManyThreads() {
        TaskPool pool = pools.create();
        repeat(60_000, () -> pool.execute(sleeping(5)));
        until("the pool has grown", () -> pool.stats().threads() >= CORES + 30);
        pool.reconfigure(b -> b.threads(1));
        pool.shutdownAfterRunning();
    }

    /** Has every core run a step of work again and again while more waits. Only the rules for long tasks may add a worker. */
    private void assertIsNotTakenForBlocking(Runnable step) {
        TaskPool pool = pools.create();
        step.run(); // Loading its classes would block the first workers.
        Gate over = pools.gate();
        CountDownLatch started = new CountDownLatch(CORES);
        Runnable task = () -> {
            step.run();
            started.countDown();
            while (!over.isOpen()) {
                step.run();
            }
        };
        repeat(CORES, () -> pool.execute(task));
        await(started);
        repeat(MANY, () -> pool.execute(over::spin));
        until("a worker is added", () -> pool.stats().threads() > CORES);
        assertThat(resizeReasons(pool).stream().distinct().limit(2))
                .containsExactly(Resize.Reason.DEMAND, Resize.Reason.STALLED);
    }

    @Test
    void computationIsNotBlocking() {
        assertIsNotTakenForBlocking(() -> compute(Duration.ofMillis(2)));
    }

    @Test
    void aCpuSharedWithOthersIsNotBlocking() {
        Gate rivals = pools.gate();
        repeat(2 * CORES, () -> pools.run(rivals::spin));
        computationIsNotBlocking();
    }

    @Test
    void busyNativeCodeIsNotBlocking() {
        byte[] noise = new byte[200_000];
        new Random(1).nextBytes(noise);
        // With arrays, a collection would wait for the native calls and so really block the other workers.
        ByteBuffer input = ByteBuffer.allocateDirect(noise.length).put(noise).flip();
        ByteBuffer ignored = ByteBuffer.allocateDirect(2 * noise.length);
        ThreadLocal<Deflater> deflaters = ThreadLocal.withInitial(() -> new Deflater(Deflater.BEST_COMPRESSION));
        assertIsNotTakenForBlocking(() -> {
            Deflater deflater = deflaters.get();
            deflater.reset();
            deflater.setInput(input.duplicate());
            deflater.finish();
            deflater.deflate(ignored.duplicate());
        });
    }

    @Test
    void aLongLivedTaskGetsAThreadOfItsOwnAndLeavesTheCoresToOthers() {
        TaskPool pool = pools.create();
        Gate loops = pools.gate();
        repeat(CORES + 2, () -> pool.asLongLived().execute(loops::spin));
        loops.awaitArrivals(CORES + 2);
        assertThat(pool.stats().blockedThreads()).isZero();
        pools.occupy(pool, CORES);
        assertThat(resizeReasons(pool)).doesNotContain(Resize.Reason.STALLED);
    }

    @Test
    void aPeriodicTaskDoesNotHideThatNothingElseEnds() {
        TaskPool pool = pools.create(b -> b.threads(0, 200));
        pool.withPriority(Priority.HIGH).scheduleAtFixedRate(NOTHING, 0, 1, TimeUnit.MILLISECONDS);
        Gate gate = pools.gate();
        AtomicInteger started = new AtomicInteger();
        repeat(
                400,
                () -> pool.execute(() -> {
                    started.incrementAndGet();
                    while (!gate.isOpen()) {
                        sleeping(100).run();
                    }
                }));
        until("all but a spare are in blocked tasks", () -> started.get() >= 199);
    }

    /** Adding one worker for each stall, at doubling intervals, would take over a minute. */
    @Test
    void shortTasksGetPastLongComputations() {
        TaskPool pool = pools.create();
        Gate computations = pools.gate();
        repeat(CORES + 7, () -> pool.execute(computations::spin));
        assertThat(result(pool.submit(() -> "served"))).isEqualTo("served");
        awaitResize(pool, Resize.Reason.STALLED);
    }

    @Test
    void workersThatBlockBesideLongComputationsAreReplaced() {
        TaskPool pool = pools.create();
        Gate computations = pools.gate();
        repeat(CORES, () -> pool.execute(computations::spin));
        pools.occupy(pool, MANY);
        awaitResize(pool, Resize.Reason.BLOCKED_WORKERS);
    }

    @Test
    void surplusWorkersStandDownWhenBlockingEnds() {
        TaskPool pool = pools.create();
        Gate blocking = pools.occupy(pool, MANY);
        Gate over = pools.gate();
        repeat(60_000, () -> pool.execute(() -> compute(Duration.ofMillis(over.isOpen() ? 0 : 1))));
        blocking.open();
        until("about one worker a core computes", () -> pool.stats().busyThreads() <= CORES + 1);
        assertThat(pool.stats().queued()).isPositive();
    }
}
