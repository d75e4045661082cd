package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;

import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/** The program that {@link ChildJvmTest} runs. It prints what it sees, and uses no test library, to start quickly. */
final class ChildProgram {
    enum Scenario {
        WORKOUT,
        TASK_OUTLIVES_MAIN,
        VIRTUAL_TASK_OUTLIVES_MAIN,
        TIMER_OUTLIVES_MAIN,
        ONLY_HELPERS_LEFT,
        DAEMON
    }

    private ChildProgram() {}

    public static void main(String[] args) throws Exception {
        PoolBuilder builder = TaskPool.builder("child").keepAlive(Duration.ofMillis(10));
        Thread main = Thread.currentThread();
        switch (Scenario.valueOf(args[0])) {
            case WORKOUT -> workout();
            case TASK_OUTLIVES_MAIN ->
                builder.build().submit(() -> {
                    main.join();
                    Thread.sleep(100);
                    System.out.println("task ran");
                    return null;
                });
            case VIRTUAL_TASK_OUTLIVES_MAIN ->
                builder.virtualThreads().build().submit(() -> {
                    main.join();
                    Thread.sleep(1200); // By then the pool's own timer has taken over from the shared one.
                    System.out.println("task ran");
                    return null;
                });
            case TIMER_OUTLIVES_MAIN ->
                builder.build().schedule(() -> System.out.println("timer ran"), Duration.ofMillis(300));
            case ONLY_HELPERS_LEFT -> {
                TaskPool pool = builder.build();
                pool.schedule(() -> {}, Duration.ofMillis(1)).get();
                pool.schedule(() -> {}, Duration.ofDays(1)).cancel(false);
                pool.withQueueTimeout(Duration.ofDays(1))
                        .withRunTimeout(Duration.ofDays(1))
                        .submit(() -> {})
                        .get();
                pool.submit(() -> Integer.parseInt("unread"));
            }
            case DAEMON -> {
                TaskPool pool = builder.daemon(true).threads(2).build();
                pool.execute(new Semaphore(0)::acquireUninterruptibly);
                pool.schedule(() -> System.out.println("timer ran"), Duration.ofDays(1));
            }
        }
        System.out.println("main ends");
    }

    private static void workout() throws InterruptedException {
        int cores = Runtime.getRuntime().availableProcessors();
        try (TaskPool pool =
                TaskPool.builder("cores").sizing(Sizing.whenQueueFull()).build()) {
            System.out.println("max " + pool.config().maxThreads());
            Semaphore started = new Semaphore(0);
            Semaphore release = new Semaphore(0);
            for (int i = 0; i < cores + 10; i++) {
                pool.execute(() -> {
                    started.release();
                    release.acquireUninterruptibly();
                });
            }
            started.acquire(cores);
            System.out.println("on demand " + pool.stats().threads());
            pool.reconfigure(b -> b.sizing(Sizing.adaptive()));
            started.acquire(10);
            System.out.println("blocked " + pool.stats().busyThreads());
            release.release(cores + 10);

            LongAdder tasks = new LongAdder();
            for (int i = 0; i < 20_000; i++) {
                pool.withPriority(List.of(HIGH, NORMAL, LOW).get(i % 3)).execute(() -> {
                    tasks.increment();
                    pool.execute(tasks::increment);
                });
            }
            pool.awaitIdle(Duration.ofDays(1));
            System.out.println("tasks " + tasks);
            System.out.println("nested " + nest(pool, 20));
            System.out.println("forked " + pool.fork(() -> fibonacci(pool, 16)).join());
            pool.awaitIdle(Duration.ofDays(1));
            System.out.println(
                    "adds up " + (pool.stats().accepted() == pool.stats().completed()));
        }
    }

    private static int nest(TaskPool pool, int depth) {
        return depth == 0 ? 0 : 1 + pool.submit(() -> nest(pool, depth - 1)).join();
    }

    private static int fibonacci(TaskPool pool, int n) {
        if (n < 2) {
            return n;
        }
        TaskFuture<Integer> left = pool.fork(() -> fibonacci(pool, n - 1));
        return fibonacci(pool, n - 2) + left.join();
    }
}
