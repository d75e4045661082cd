package io.millrace.contract;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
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

    /**
     * A machine that stops the workers for a few milliseconds rightly makes the pool grow. A wrong rule grows it in
     * every round, so one clean round is proof.
     */
    private void assertStaysWithin(int threads, Duration time, Runnable task) {
        until("a round on at most " + threads + " threads", () -> {
            try (TaskPool pool = load(time, task)) {
                return pool.stats().peakThreads() <= threads;
            }
        });
    }

    /** Keeps a backlog of the task for a while, and gives the pool. */
    private TaskPool load(Duration time, Runnable task) {
        TaskPool pool = pools.create();
        // Loading its classes would block the first workers.
        task.run();
        Gate over = pools.gate();
        repeat(
                20_000,
                () -> pool.execute(() -> {
                    if (!over.isOpen()) {
                        task.run();
                    }
                }));
        sleeping(time.toMillis()).run();
        over.open();
        awaitIdle(pool);
        return pool;
    }

    @Test
    void computationGetsOneThreadACore() {
        assertStaysWithin(CORES + 1, Duration.ofMillis(400), () -> compute(Duration.ofMillis(2)));
    }

    @Test
    void aCpuSharedWithOthersIsNotBlocking() {
        Gate rivals = pools.gate();
        repeat(2 * CORES, () -> pools.run(rivals::spin));
        computationGetsOneThreadACore();
    }

    @Test
    void busyNativeCodeIsNotBlocking() {
        byte[] noise = new byte[200_000];
        new Random(1).nextBytes(noise);
        // With arrays, a collection would wait for the native calls and so really block the other workers.
        ByteBuffer input = ByteBuffer.allocateDirect(noise.length).put(noise).flip();
        ByteBuffer ignored = ByteBuffer.allocateDirect(2 * noise.length);
        assertStaysWithin(CORES + 1, Duration.ofMillis(400), () -> {
            Deflater deflater = new Deflater(Deflater.BEST_COMPRESSION);
            deflater.setInput(input.duplicate());
            deflater.finish();
            deflater.deflate(ignored.duplicate());
            deflater.end();
        });
    }

    @Test
    void aLineAtOneLockIsNotLengthenedToTheMaximum() {
        ReentrantLock lock = new ReentrantLock();
        assertStaysWithin(CORES + 48, Duration.ofSeconds(1), () -> {
            lock.lock();
            try {
                LockSupport.parkNanos(300_000);
            } finally {
                lock.unlock();
            }
        });
    }

    @Test
    void aStallAddsThreadsOneByOneAtDoublingIntervals() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        long start = System.nanoTime();
        repeat(CORES + 5, () -> pool.execute(gate::spin));
        gate.awaitArrivals(CORES + 1);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(500));
        gate.awaitArrivals(CORES + 2);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(1500));
        awaitResize(pool, Resize.Reason.STALLED);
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
