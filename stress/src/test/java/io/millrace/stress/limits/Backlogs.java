package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Builds a backlog of tasks and one of timers, each at a tenth of its size and then whole. The memory for each entry
 * must not grow. The time is printed; at these sizes a quadratic cost would be a hang.
 */
final class Backlogs {
    private Backlogs() {}

    private interface Backlog {
        /** Returns the heap in use with all entries pending. */
        long fillAndEmpty(TaskPool pool, int size) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        compare("tasks", 655_360, Backlogs::tasks);
        compare("timers", 10_000_000, Backlogs::timers);
    }

    private static void compare(String what, int size, Backlog backlog) throws Exception {
        double small = bytesEach(what, size / 10, backlog);
        require(bytesEach(what, size, backlog) <= 1.25 * small, "memory grows in proportion to the " + what);
    }

    private static double bytesEach(String what, int size, Backlog backlog) throws Exception {
        TaskPool pool = Checks.pool().queueCapacity(size).build();
        long before = Checks.heapInUse();
        long began = System.nanoTime();
        double bytes = (double) (backlog.fillAndEmpty(pool, size) - before) / size;
        double nanos = (double) (System.nanoTime() - began) / size;
        System.out.printf(Locale.ROOT, "%,d %s: %.0f bytes and %.0f ns each%n", size, what, bytes, nanos);
        require(Checks.heapInUse() - before < 2 << 20, "the memory comes back");
        PoolStats stats = Checks.stillWorks(pool);
        require(stats.accepted() > size && stats.accepted() == stats.ended(), "the counts add up: " + stats);
        return bytes;
    }

    private static long tasks(TaskPool pool, int size) throws InterruptedException {
        pool.pause();
        for (int i = 0; i < size; i++) {
            pool.submit(() -> {});
        }
        require(!pool.tryExecute(() -> {}), "the queue is full");
        long heap = Checks.heapInUse();
        pool.resume();
        require(pool.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "the backlog is worked off");
        return heap;
    }

    private static long timers(TaskPool pool, int size) {
        Future<?>[] timers = new Future<?>[size];
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < size; i++) {
            timers[i] = pool.schedule(() -> {}, random.nextLong(3_600_000, 86_400_000), TimeUnit.MILLISECONDS);
        }
        require(pool.stats().pendingTimers() == size, "every timer is pending");
        long heap = Checks.heapInUse();
        for (Future<?> timer : timers) {
            require(timer.cancel(false), "every timer can be cancelled");
        }
        return heap;
    }
}
