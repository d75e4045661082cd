package io.millrace.cli.trial;

import static io.millrace.cli.scenario.PoolSettings.MAX_THREADS;

import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.PoolSettings.WhenFull;
import io.millrace.cli.terminal.Text;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * A pool under test. It is never shut down: its JVM ends with the run.
 *
 * @param fixedSize the number of threads that serve one queue, or 0 if the pool is not of that shape
 */
record Subject(String description, Function<Priority, Executor> executors, IntSupplier threads, int fixedSize) {
    private static final int MAX_VIRTUAL_THREADS = 100_000;

    /** With no wait or compute time to go by, the size that Tomcat's pool has. */
    private static final int FIXED_THREADS_FOR_CODE = 200;

    static Subject start(PoolKind kind, PoolSettings settings, Plan plan) {
        int cores = Runtime.getRuntime().availableProcessors();
        Optional<Integer> threads = settings.number(Setting.THREADS);
        return switch (kind) {
            case MILLRACE -> millrace(settings);
            case FIXED ->
                fixed(
                        settings.number(Setting.FIXED_THREADS)
                                .or(() -> threads)
                                .orElseGet(() -> plan.workload.hasCode()
                                        ? FIXED_THREADS_FOR_CODE
                                        : Demand.of(plan).textbookThreads(cores)),
                        settings);
            case CACHED -> cached();
            case FORKJOIN -> forkJoin(threads.orElse(cores));
            case VIRTUAL -> virtual();
        };
    }

    private static Subject millrace(PoolSettings settings) {
        TaskPool pool = settings.applyTo(TaskPool.builder("load")).build();
        PoolConfig config = pool.config();
        return new Subject(
                "TaskPool, " + settings.without(Setting.FIXED_THREADS),
                priority -> priority == Priority.NORMAL ? pool : pool.withPriority(priority),
                () -> pool.stats().threads(),
                config.minThreads() == config.maxThreads() ? config.maxThreads() : 0);
    }

    private static Subject fixed(int threads, PoolSettings settings) {
        Optional<Integer> capacity = settings.number(Setting.QUEUE_CAPACITY);
        int room = capacity.orElse(Integer.MAX_VALUE);
        BlockingQueue<Runnable> queue = room == 0 ? new SynchronousQueue<>() : new LinkedBlockingQueue<>(room);
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(threads, threads, 0, TimeUnit.SECONDS, queue, handler(settings.whenFull()));
        pool.prestartAllCoreThreads();
        String description = "ThreadPoolExecutor, " + threads + " threads, "
                + (capacity.isPresent() ? "queue of " + room : "unbounded queue");
        return new Subject(description, priority -> pool, pool::getPoolSize, threads);
    }

    private static RejectedExecutionHandler handler(WhenFull policy) {
        return switch (policy) {
            case REJECT -> new ThreadPoolExecutor.AbortPolicy();
            case CALLER_RUNS -> new ThreadPoolExecutor.CallerRunsPolicy();
            case BLOCK ->
                (task, pool) -> {
                    try {
                        pool.getQueue().put(task);
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                        throw new RejectedExecutionException(e);
                    }
                };
        };
    }

    private static Subject cached() {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(0, MAX_THREADS, 60, TimeUnit.SECONDS, new SynchronousQueue<>());
        String description = Text.format("cached ThreadPoolExecutor, refusing past %,d threads", MAX_THREADS);
        return new Subject(description, priority -> pool, pool::getPoolSize, 0);
    }

    /** In the first-in, first-out mode meant for tasks that are never joined. */
    private static Subject forkJoin(int parallelism) {
        ForkJoinPool pool = new ForkJoinPool(parallelism, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
        return new Subject("ForkJoinPool, parallelism " + parallelism, priority -> pool, pool::getPoolSize, 0);
    }

    private static Subject virtual() {
        Executor threadPerTask = newVirtualThreadPerTaskExecutor();
        AtomicInteger alive = new AtomicInteger();
        Executor limited = task -> {
            if (alive.get() >= MAX_VIRTUAL_THREADS) {
                throw new RejectedExecutionException();
            }
            alive.incrementAndGet();
            threadPerTask.execute(() -> {
                try {
                    task.run();
                } finally {
                    alive.decrementAndGet();
                }
            });
        };
        String description = Text.format("a virtual thread for each task, refusing past %,d", MAX_VIRTUAL_THREADS);
        return new Subject(description, priority -> limited, alive::get, 0);
    }

    private static Executor newVirtualThreadPerTaskExecutor() {
        try {
            return (Executor)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JDK has no virtual threads", e);
        }
    }
}
