package io.millrace.parity;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Programs that submit more than a default queue holds: from outside, from inside, and from pool to pool. */
final class Producers {
    private static final int RECORDS = 200_000;

    static final List<Program> PROGRAMS = List.of(
            new Program("a burst from outside", trial -> trial.runAll(trial.fixed(4), RECORDS, index -> {})),
            new Program("a task submits a burst and waits for it", Producers::burstInside),
            new Program("a crawler submits what it finds", Producers::crawler),
            new Program("a task reads faster than the others can work", Producers::fastReader),
            new Program("two pools feed each other", trial -> ring(trial, 2)),
            new Program("three pools feed each other", trial -> ring(trial, 3)));

    private Producers() {}

    private static void burstInside(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.fixed(4);
        trial.runAll(pool, 2, producer -> trial.runAll(pool, RECORDS / 2, index -> {}));
    }

    private static void crawler(Trial trial) throws InterruptedException {
        CountDownLatch pages = new CountDownLatch(1 + 70 + 70 * 70 + 70 * 70 * 70);
        visit(trial, trial.workStealing(), 3, pages);
        pages.await();
    }

    private static void visit(Trial trial, Executor pool, int depth, CountDownLatch pages) {
        pool.execute(trial.guarded(() -> {
            for (int link = 0; depth > 0 && link < 70; link++) {
                visit(trial, pool, depth - 1, pages);
            }
            pages.countDown();
        }));
    }

    /** On the JDK that takes a bounded queue and caller-runs. Each row in memory stands for a kilobyte. */
    private static void fastReader(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.insteadOf(() -> new ThreadPoolExecutor(
                2, 2, 0, SECONDS, new ArrayBlockingQueue<>(1000), new ThreadPoolExecutor.CallerRunsPolicy()));
        AtomicInteger inMemory = new AtomicInteger();
        AtomicInteger done = new AtomicInteger();
        trial.runAll(pool, 1, reader -> {
            while (done.get() < 15 * Trial.CORES && inMemory.incrementAndGet() < RECORDS) {
                pool.execute(() -> {
                    Work.compute(25);
                    inMemory.decrementAndGet();
                    done.incrementAndGet();
                });
            }
        });
        trial.expect(inMemory.get() < RECORDS, Harm.OUT_OF_MEMORY);
    }

    /** Each record passes through every pool and back to the first. The last pool's disk stalls at the start. */
    private static void ring(Trial trial, int size) throws InterruptedException {
        List<ExecutorService> pools =
                Stream.generate(() -> trial.fixed(4)).limit(size).toList();
        CountDownLatch disk = new CountDownLatch(1);
        CountDownLatch stored = new CountDownLatch((size + 1) * 70_000);
        Runnable record = trial.guarded(() -> {
            disk.await();
            pools.get(0).execute(stored::countDown);
        });
        for (int i = size - 1; i > 0; i--) {
            Runnable next = record;
            Executor pool = pools.get(i);
            record = trial.guarded(() -> pool.execute(next));
        }
        Runnable first = record;
        long records = stored.getCount();
        AtomicLong read = new AtomicLong();
        Thread reader = trial.thread(() -> {
            while (read.getAndIncrement() < records) {
                pools.get(0).execute(first);
            }
        });
        Work.awaitStandstill(reader, read::get);
        disk.countDown();
        stored.await();
    }
}
