package io.millrace.contract;

import io.millrace.Blocking;
import io.millrace.TaskPool;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** The program that {@link ShortageTest} runs: a batch of tasks that each hold something while they block. */
final class ShortageProgram {
    enum Holding {
        HEAP,
        /** Nothing shows what the tasks need until a long wait is over. */
        HEAP_AFTER_A_WAIT,
        HEAP_IN_DECLARED_BLOCKING,
        HEAP_WHILE_ANOTHER_POOL_WORKS,
        /** The JDK copies a heap buffer to a direct one, which it then keeps for the thread. */
        DIRECT_MEMORY,
        DESCRIPTORS
    }

    private static final int TASKS = 300;
    private static final int BYTES = 2 << 20;
    private static final byte[] SHARED = new byte[BYTES];

    private ShortageProgram() {}

    public static void main(String[] args) throws Exception {
        Path file = Path.of(args[1]);
        Holding holding = Holding.valueOf(args[0]);
        int tasks = holding == Holding.HEAP_AFTER_A_WAIT ? 24 : TASKS;
        TaskPool pool = TaskPool.builder("batch").build();
        TaskPool other = TaskPool.builder("other").build();
        Callable<?> task = switch (holding) {
            case HEAP ->
                () -> {
                    byte[] image = new byte[BYTES];
                    block();
                    return image[image.length - 1];
                };
            case HEAP_AFTER_A_WAIT ->
                () -> {
                    Thread.sleep(300);
                    byte[] image = new byte[3 * BYTES];
                    block();
                    return image[image.length - 1];
                };
            case HEAP_IN_DECLARED_BLOCKING ->
                () -> {
                    byte[] image = new byte[BYTES];
                    try (Blocking unused = pool.blocking()) {
                        block();
                    }
                    return image[image.length - 1];
                };
            case HEAP_WHILE_ANOTHER_POOL_WORKS ->
                () -> {
                    byte[] image = new byte[BYTES];
                    other.schedule(() -> {}, Duration.ofMillis(100)).get();
                    return image[image.length - 1];
                };
            case DIRECT_MEMORY ->
                () -> {
                    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
                        channel.read(ByteBuffer.wrap(SHARED));
                    }
                    return block();
                };
            case DESCRIPTORS ->
                () -> {
                    try (OutputStream one = Files.newOutputStream(file);
                            OutputStream two = Files.newOutputStream(file)) {
                        block();
                        one.write(1);
                        two.write(2);
                    }
                    return null;
                };
        };
        task.call();
        AtomicInteger failed = new AtomicInteger();
        CountDownLatch ended = new CountDownLatch(tasks);
        try (other;
                pool) {
            for (int i = 0; i < tasks; i++) {
                pool.execute(() -> {
                    try {
                        task.call();
                    } catch (Throwable failure) {
                        failed.incrementAndGet();
                    }
                    ended.countDown();
                });
            }
            ended.await();
            System.out.println("failed " + failed);
            System.out.println("grew " + (pool.stats().peakThreads() >= 8));
        }
    }

    private static Void block() throws InterruptedException {
        Thread.sleep(100);
        return null;
    }
}
