package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Fills a small heap, from a task or by submitting. Once memory is back, nothing accepted is lost. */
final class HeapExhaustion {
    private static volatile Object[] hoard;

    private HeapExhaustion() {}

    public static void main(String[] ways) throws Exception {
        // A class whose initialiser finds no memory is broken for good, in any program.
        Checks.stillWorks(Checks.pool().build());
        for (String way : ways) {
            System.out.println(way);
            TaskPool pool = Checks.pool().threads(2).unboundedQueue().build();
            Submitter keyed = pool.withKey("key");
            switch (way) {
                case "tasks" -> inTask(pool, false);
                case "tasks-that-keep-it" -> inTask(pool, true);
                case "execute" -> inSubmission(pool, pool::execute);
                case "submit" -> inSubmission(pool, pool::submit);
                case "keyed" -> inSubmission(pool, keyed::execute);
                case "schedule" -> inSubmission(pool, task -> pool.schedule(task, 1, TimeUnit.MILLISECONDS));
                case "timers-due" -> whileTimersComeDue(pool);
                case "key-backlog" -> whileAKeyMovesOn(pool, keyed);
                case "key-stop" -> stopsALongKeyInLittleMemory(pool, keyed);
                default -> throw new IllegalArgumentException(way);
            }
        }
    }

    private static void inSubmission(TaskPool pool, Consumer<Runnable> submission) throws Exception {
        AtomicLong runs = new AtomicLong();
        Runnable task = runs::incrementAndGet;
        pool.pause();
        byte[][] room = {new byte[1 << 18]};
        long accepted = 0;
        int failures = 0;
        submission.accept(task);
        fillHeap();
        room[0] = null;
        while (failures < 3) {
            try {
                submission.accept(task);
                accepted++;
            } catch (OutOfMemoryError | RuntimeException exhausted) {
                failures++;
            }
        }
        hoard = null;
        pool.resume();
        Checks.stillWorks(pool);
        long extra = runs.get() - 1 - accepted;
        require(extra >= 0 && extra <= failures, "all " + (accepted + 1) + " accepted tasks ran, but it was " + runs);
    }

    /** Timers move between the wheel's levels as they come due, into buckets that must first be made. */
    private static void whileTimersComeDue(TaskPool pool) throws Exception {
        int timers = 100_000;
        CountDownLatch fired = new CountDownLatch(timers);
        Runnable task = fired::countDown;
        pool.pause();
        long due = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(1_500);
        for (int i = 0; i < timers; i++) {
            pool.schedule(task, due - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
        // Room enough to begin a move, but not to finish it.
        byte[][] room = {new byte[1 << 18]};
        fillHeap();
        room[0] = null;
        while (System.nanoTime() - due < 0) {
            Thread.sleep(100);
        }
        hoard = null;
        pool.resume();
        require(fired.await(Checks.HANG_SECONDS, TimeUnit.SECONDS), "every timer fires");
        Checks.stillWorks(pool);
    }

    /** Passing a key on takes memory: a job for a bare task, or a new segment of a lane. */
    private static void whileAKeyMovesOn(TaskPool pool, Submitter keyed) throws Exception {
        int tasks = 500;
        CountDownLatch ran = new CountDownLatch(2 * tasks);
        for (int round = 0; round < 2; round++) {
            Submitter view = round == 0 ? keyed : keyed.withPriority(Priority.LOW);
            CountDownLatch filled = new CountDownLatch(1);
            pool.pause();
            for (int i = 0; i < tasks; i++) {
                view.execute(ran::countDown);
                if (i == tasks / 5) {
                    view.execute(() -> {
                        fillHeap();
                        filled.countDown();
                    });
                }
            }
            Thread.sleep(1);
            pool.resume();
            while (filled.getCount() > 0) {
                Thread.sleep(1);
            }
            Thread.sleep(200);
            hoard = null;
            require(pool.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "it becomes idle: " + pool.stats());
        }
        require(ran.getCount() == 0, "every task of the key ran");
        Checks.stillWorks(pool);
    }

    /** A job for each of these would not fit in the heap. */
    private static void stopsALongKeyInLittleMemory(TaskPool pool, Submitter keyed) {
        int tasks = 150_000;
        Runnable task = () -> {};
        pool.pause();
        for (int i = 0; i < tasks; i++) {
            keyed.execute(task);
        }
        require(pool.shutdownNow().size() == tasks, "every task is handed back");
        pool.close();
    }

    /** If the task keeps what it took, the pool must record the failure with no memory at all. */
    private static void inTask(TaskPool pool, boolean keeps) throws Exception {
        CountDownLatch go = new CountDownLatch(1);
        CountDownLatch thrown = new CountDownLatch(1);
        Future<?> future = pool.withKey("key").submit(() -> {
            go.await();
            OutOfMemoryError exhausted = fillHeap();
            if (!keeps) {
                hoard = null;
            }
            thrown.countDown();
            throw exhausted;
        });
        Thread.sleep(1);
        require(thrown.getCount() == 1 && !future.isDone(), "the task waits");
        go.countDown();
        // Waiting on the latch would allocate. The pause after it only makes the test harsher.
        while (thrown.getCount() > 0) {
            Thread.sleep(1);
        }
        Thread.sleep(keeps ? 300 : 0);
        hoard = null;
        Throwable cause = null;
        try {
            future.get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException failure) {
            cause = failure.getCause();
        }
        require(cause instanceof OutOfMemoryError, "the future fails with the error, but it was " + cause);
        require(pool.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "it becomes idle");
        PoolStats stats = Checks.stillWorks(pool);
        require(keeps || stats.accepted() == stats.ended(), "the counts add up: " + stats);
    }

    private static OutOfMemoryError fillHeap() {
        OutOfMemoryError last = null;
        for (int size = 1 << 16; size > 0; size >>= 4) {
            try {
                while (true) {
                    Object[] next = new Object[size];
                    next[0] = hoard;
                    hoard = next;
                }
            } catch (OutOfMemoryError exhausted) {
                last = exhausted;
            }
        }
        return last;
    }
}
