package io.millrace.contract;

import static java.util.concurrent.TimeUnit.DAYS;

import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;

/** The program that {@link EndingInChildJvmTest} runs. It prints what it sees, and uses no test library. */
@SuppressWarnings("FutureReturnValueIgnored")
final class EndingProgram {
    static final int STATUS = 7;
    static final int TIMERS = 1_000_000;

    private static final CountDownLatch HOOK_BEGAN = new CountDownLatch(1);
    private static final CountDownLatch QUEUED = new CountDownLatch(1);
    private static final AtomicInteger RAN = new AtomicInteger();
    private static final AtomicInteger REPORTED = new AtomicInteger();

    private EndingProgram() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "timers" -> endManyTimers(args[1]);
            case "diagnose" -> diagnose();
            default -> exitFromTask(args[0], args[1]);
        }
    }

    private static void endManyTimers(String how) throws Exception {
        TaskPool pool = TaskPool.builder("timers").build();
        Object[] futures = new Object[TIMERS];
        Callable<Integer> task = RAN::incrementAndGet;
        for (int i = 0; i < TIMERS; i++) {
            futures[i] = pool.schedule(task, Duration.ofDays(1).plusMillis(i % 977));
        }
        System.out.println("gave " + end(pool, pool, how));
        pool.close();
        System.out.println("ended " + pool.stats().ended() + " of " + futures.length);
    }

    private static void diagnose() throws Exception {
        TaskPool pool = TaskPool.builder("bare")
                .threads(3)
                .slowTaskThreshold(Duration.ofMillis(50))
                .build();
        synchronized (RAN) {
            for (int i = 0; i < 3; i++) {
                pool.execute(EndingProgram::needsTheMonitor);
            }
            while (!pool.diagnose().toString().contains("monitor in needsTheMonitor")) {
                Thread.sleep(10);
            }
            System.out.println(pool.diagnose());
        }
        pool.close();
    }

    private static void needsTheMonitor() {
        synchronized (RAN) {
            RAN.incrementAndGet();
        }
    }

    private static void exitFromTask(String shape, String how) throws Exception {
        PoolBuilder builder = TaskPool.builder("exit").sizing(Sizing.whenQueueFull());
        builder.onFailure(failure -> {
            REPORTED.incrementAndGet();
            if (shape.startsWith("handler")) {
                System.exit(STATUS);
            }
        });
        TaskPool pool = (shape.endsWith("alone") ? builder.threads(1) : builder).build();
        ScheduledExecutorService used = how.startsWith("unowned") ? pool.unowned() : pool;
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            HOOK_BEGAN.countDown();
            try {
                System.out.println("gave " + end(pool, used, how));
                System.out.println("ran " + RAN + ", reported " + REPORTED + ", terminated " + used.isTerminated());
            } catch (Exception e) {
                System.out.println(e);
            }
        }));
        Runnable exit = () -> {
            await(QUEUED);
            System.exit(STATUS);
        };
        Runnable work = () -> {
            await(HOOK_BEGAN);
            RAN.incrementAndGet();
        };
        switch (shape) {
            case "plain", "alone" -> used.execute(exit);
            case "twice" -> {
                used.execute(exit);
                used.execute(() -> {
                    await(HOOK_BEGAN);
                    System.exit(STATUS + 1);
                });
            }
            case "keyed" -> {
                pool.withKey("k").execute(exit);
                pool.withKey("k").execute(work);
            }
            case "awaited" -> {
                CountDownLatch began = new CountDownLatch(1);
                Runnable child = () -> {
                    began.countDown();
                    exit.run();
                };
                pool.execute(() -> pool.submit(child).join());
                began.await();
            }
            case "handler", "handler-alone" ->
                used.execute(() -> {
                    await(QUEUED);
                    throw new IllegalStateException("fatal");
                });
            case "handler-at-termination" -> {
                var unread = pool.submit(() -> Integer.parseInt("unread"));
                pool.close();
                System.out.println(unread);
            }
            default -> throw new IllegalArgumentException(shape);
        }
        for (int i = 0; i < 5; i++) {
            used.execute(work);
        }
        QUEUED.countDown();
    }

    private static Object end(TaskPool pool, ScheduledExecutorService used, String how) throws Exception {
        if (how.contains("await")) {
            used.shutdown();
        }
        return switch (how) {
            case "close", "unowned-close" -> {
                ((AutoCloseable) used).close();
                yield "nothing";
            }
            case "await", "unowned-await" ->
                used.awaitTermination(1, DAYS) + " " + used.shutdownNow().size();
            case "await-for-ever" -> used.awaitTermination(Long.MAX_VALUE, DAYS);
            case "within" -> pool.shutdownWithin(Duration.ofDays(1)).size();
            case "now" -> pool.shutdownNow().size();
            case "idle" -> pool.awaitIdle(Duration.ofDays(1));
            default -> throw new IllegalArgumentException(how);
        };
    }

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
