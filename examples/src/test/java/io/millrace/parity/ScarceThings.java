package io.millrace.parity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Tasks that queue for something other than a thread, and tasks that need many threads at once. */
final class ScarceThings {
    /** The JDK's fixed pool keeps a job waiting for one other at most. With a thread for every job, the last waits 1.4 s. */
    private static final int TIMEOUT_MILLIS = 900;

    private static final int CONNECTIONS = Math.max(10, Trial.CORES);
    private static final int JOBS = 10 * CONNECTIONS;

    static final List<Program> PROGRAMS = List.of(
            new Program("a connection pool behind a semaphore", ScarceThings::semaphore),
            new Program("a connection pool in a blocking queue", ScarceThings::blockingQueue),
            new Program("a lock with a time limit", ScarceThings::lock),
            new Program("a hundred tasks meet at a barrier", ScarceThings::barrier),
            new Program("consumer loops beside short tasks", ScarceThings::consumerLoops));

    private ScarceThings() {}

    private static void semaphore(Trial trial) throws InterruptedException {
        Semaphore connections = new Semaphore(CONNECTIONS, true);
        trial.runAll(trial.fixed(CONNECTIONS + 6), JOBS, index -> {
            if (!connections.tryAcquire(TIMEOUT_MILLIS, MILLISECONDS)) {
                throw new TimeoutException();
            }
            try {
                Thread.sleep(160);
            } finally {
                connections.release();
            }
        });
    }

    private static void blockingQueue(Trial trial) throws InterruptedException {
        BlockingQueue<String> connections =
                new ArrayBlockingQueue<>(CONNECTIONS, true, Collections.nCopies(CONNECTIONS, "open"));
        trial.runAll(trial.fixed(CONNECTIONS + 6), JOBS, index -> {
            String connection = connections.poll(TIMEOUT_MILLIS, MILLISECONDS);
            if (connection == null) {
                throw new TimeoutException();
            }
            try {
                Thread.sleep(160);
            } finally {
                connections.add(connection);
            }
        });
    }

    private static void lock(Trial trial) throws InterruptedException {
        Lock file = new ReentrantLock(true);
        trial.runAll(trial.fixed(4), 60, index -> {
            if (!file.tryLock(TIMEOUT_MILLIS, MILLISECONDS)) {
                throw new TimeoutException();
            }
            try {
                Thread.sleep(10);
            } finally {
                file.unlock();
            }
        });
    }

    private static void barrier(Trial trial) throws InterruptedException {
        CyclicBarrier startLine = new CyclicBarrier(100);
        trial.runAll(trial.cached(), 100, index -> startLine.await(20, SECONDS));
    }

    private static void consumerLoops(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.cached();
        BlockingQueue<Integer> inbox = new LinkedBlockingQueue<>();
        CountDownLatch consumed = new CountDownLatch(200);
        for (int i = 0; i < 40; i++) {
            pool.execute(trial.guarded(() -> {
                while (inbox.take() >= 0) {
                    consumed.countDown();
                }
            }));
        }
        trial.runAll(pool, 200, inbox::put);
        consumed.await();
        inbox.addAll(Collections.nCopies(40, -1));
        Work.drain(pool);
    }
}
