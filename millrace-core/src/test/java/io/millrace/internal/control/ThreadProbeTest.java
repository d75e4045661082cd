package io.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.TaskPool;
import io.millrace.internal.worker.Worker;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The portable probe is tested on every system, though Linux does not use it. */
class ThreadProbeTest {
    static Stream<ThreadProbe> probes() {
        return Stream.of(ThreadProbe.forThisSystem(), new CpuTimeProbe());
    }

    @ParameterizedTest
    @MethodSource("probes")
    void seesAThreadThatIsBlockedOnASocket(ThreadProbe probe) throws Exception {
        try (TaskPool pool = TaskPool.builder("probed").threads(1).build();
                ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Worker worker = pool.submit(() -> Worker.current()).get();
            pool.submit(server::accept).exceptionally(closed -> null);
            await().until(() -> probe.isBlocked(worker, worker.thread, System.nanoTime())
                    && worker.thread.getState() == Thread.State.RUNNABLE);
        } finally {
            probe.close();
        }
    }

    @ParameterizedTest
    @MethodSource("probes")
    void doesNotTakeBusyNativeCodeForBlocked(ThreadProbe probe) throws Exception {
        AtomicBoolean stop = new AtomicBoolean();
        CompletableFuture<Worker> running = new CompletableFuture<>();
        try (TaskPool pool = TaskPool.builder("probed").threads(1).build()) {
            pool.execute(() -> compress(running, stop));
            Worker worker = running.get();
            AtomicInteger looks = new AtomicInteger();
            AtomicInteger blocked = new AtomicInteger();
            try {
                await().pollInterval(Duration.ofMillis(5))
                        .atMost(Duration.ofMinutes(1))
                        .until(() -> {
                            blocked.addAndGet(probe.isBlocked(worker, worker.thread, System.nanoTime()) ? 1 : 0);
                            return looks.incrementAndGet() == 60;
                        });
            } finally {
                stop.set(true);
            }
            // A collection, or a loss of the CPU for a whole window, may be seen now and then.
            assertThat(blocked.get()).isLessThan(30);
        } finally {
            probe.close();
        }
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aPoolBuiltOnAVirtualThreadHasTheSameProbe() throws Exception {
        try (TaskPool pool = TaskPool.builder("builder").virtualThreads().build()) {
            assertThat(pool.submit(ThreadProbe::forThisSystem).get()).hasSameClassAs(ThreadProbe.forThisSystem());
        }
    }

    private static void compress(CompletableFuture<Worker> running, AtomicBoolean stop) {
        byte[] input = new byte[1 << 18];
        byte[] output = new byte[2 * input.length];
        new Random(1).nextBytes(input);
        Deflater deflater = new Deflater();
        running.complete(Worker.current());
        while (!stop.get()) {
            deflater.reset();
            deflater.setInput(input);
            deflater.finish();
            deflater.deflate(output);
        }
        deflater.end();
    }
}
