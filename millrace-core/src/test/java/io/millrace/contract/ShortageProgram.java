package io.millrace.contract;

import io.millrace.TaskPool;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** The program that {@link ShortageTest} runs: a batch of tasks that each hold something while they block. */
final class ShortageProgram {
    enum Holding {
        HEAP,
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
        Callable<?> task = switch (Holding.valueOf(args[0])) {
            case HEAP ->
                () -> {
                    byte[] image = new byte[BYTES];
                    block();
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
                            OutputStream other = Files.newOutputStream(file)) {
                        block();
                        one.write(1);
                        other.write(2);
                    }
                    return null;
                };
        };
        task.call();
        AtomicInteger failed = new AtomicInteger();
        CountDownLatch ended = new CountDownLatch(TASKS);
        try (TaskPool pool = TaskPool.builder("batch").build()) {
            for (int i = 0; i < TASKS; i++) {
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
