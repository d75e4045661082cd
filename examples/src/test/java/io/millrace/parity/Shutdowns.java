package io.millrace.parity;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** The ways in which programs end their pools. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Shutdowns {
    static final List<Program> PROGRAMS = List.of(
            new Program("shutdown races with submitters", Shutdowns::raceWithSubmitters),
            new Program("what shutdownNow returns is run elsewhere", Shutdowns::handOver),
            new Program("shutdown, a short wait, then shutdownNow", Shutdowns::twoPhases),
            new Program("the last task shuts its pool down", Shutdowns::fromTask),
            new Program("a launcher waits for its program's threads", Shutdowns::launcher));

    private Shutdowns() {}

    private static void raceWithSubmitters(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.fixed(4);
        AtomicLong owed = new AtomicLong();
        CountDownLatch underWay = new CountDownLatch(5000);
        Trial.Step submitter = () -> {
            try {
                for (int i = 0; i < 200_000; i++) {
                    pool.execute(owed::decrementAndGet);
                    owed.incrementAndGet();
                    underWay.countDown();
                }
            } catch (RejectedExecutionException refusal) {
                trial.expect(pool.isShutdown(), Harm.REFUSED);
            }
        };
        List<Thread> submitters = List.of(trial.thread(submitter), trial.thread(submitter));
        underWay.await();
        Work.drain(pool);
        for (Thread thread : submitters) {
            thread.join();
        }
        trial.count(Harm.LOST, owed.get());
    }

    private static void handOver(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.fixed(4);
        AtomicInteger done = new AtomicInteger();
        Thread main = Thread.currentThread();
        Callable<Integer> task = () -> Work.call(Thread.currentThread().equals(main) ? 0 : 1, done.incrementAndGet());
        for (int i = 0; i < 5000; i++) {
            pool.submit(task);
        }
        pool.shutdownNow().forEach(Runnable::run);
        Work.drain(pool);
        trial.count(Harm.LOST, 5000 - done.get());
    }

    private static void twoPhases(Trial trial) throws InterruptedException {
        ScheduledExecutorService pool = trial.scheduled(4);
        CountDownLatch began = new CountDownLatch(3);
        for (int i = 0; i < 3; i++) {
            pool.submit(() -> {
                began.countDown();
                return new LinkedBlockingQueue<>().take();
            });
        }
        pool.scheduleAtFixedRate(() -> {}, 0, 1, HOURS);
        began.await();
        pool.shutdown();
        trial.expect(!pool.awaitTermination(20, MILLISECONDS), Harm.WRONG_RESULT);
        pool.shutdownNow();
        trial.expect(pool.awaitTermination(1, HOURS) && pool.isTerminated(), Harm.WRONG_RESULT);
    }

    private static void fromTask(Trial trial) throws InterruptedException {
        ScheduledExecutorService pool = trial.scheduled(2);
        AtomicInteger ran = new AtomicInteger();
        pool.schedule(ran::incrementAndGet, 30, MILLISECONDS);
        pool.execute(pool::shutdown);
        trial.expect(pool.awaitTermination(1, HOURS), Harm.WRONG_RESULT);
        trial.count(Harm.LOST, 1 - ran.get());
    }

    /** As {@code mvn exec:java} does: the program is over when its group has no thread left but daemons. */
    private static void launcher(Trial trial) throws InterruptedException {
        ThreadGroup group = new ThreadGroup("launched");
        AtomicInteger done = new AtomicInteger();
        Thread main = new Thread(group, () -> {
            ExecutorService pool = trial.fixed(2);
            for (int i = 0; i < 4; i++) {
                pool.submit(() -> {
                    Thread.sleep(50);
                    return done.incrementAndGet();
                });
            }
            pool.shutdown();
        });
        main.setDaemon(false);
        main.start();
        for (Thread next = main; next != null; ) {
            next.join();
            Thread[] threads = new Thread[64];
            next = Arrays.stream(threads, 0, group.enumerate(threads))
                    .filter(thread -> !thread.isDaemon())
                    .findAny()
                    .orElse(null);
        }
        trial.count(Harm.LOST, 4 - done.get());
    }
}
