package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import com.sun.management.UnixOperatingSystemMXBean;
import io.millrace.TaskPool;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/** Makes and closes 10,000 pools, and checks that no thread, file or memory is left of them. */
final class ManyPools {
    private static final int POOLS = 10_000;

    private ManyPools() {}

    public static void main(String[] args) throws Exception {
        cycle(100);
        long files = openFiles();
        long heap = Checks.heapInUse();
        cycle(POOLS);
        long grown = Checks.heapInUse() - heap;
        require(grown < 40L * POOLS, "closed pools leave no memory, but the heap grew by " + grown);
        require(openFiles() < files + 10, "closed pools leave no file open");
        require(
                Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(t -> t.getName().startsWith("limits")),
                "closed pools leave no thread");
    }

    private static void cycle(int pools) throws Exception {
        for (int i = 0; i < pools; i++) {
            try (TaskPool pool = Checks.pool().build()) {
                pool.execute(() -> {});
                if (i % 20 == 0) {
                    // These start the helper threads too.
                    pool.withQueueTimeout(Duration.ofNanos(1)).submit(() -> {});
                    pool.schedule(() -> {}, Duration.ofNanos(1000)).get();
                }
            }
        }
    }

    private static long openFiles() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getOpenFileDescriptorCount()
                : 0;
    }
}
