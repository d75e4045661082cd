package io.millrace.bench.rows;

import io.github.resilience4j.bulkhead.ThreadPoolBulkhead;
import io.github.resilience4j.bulkhead.ThreadPoolBulkheadConfig;
import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import kotlinx.coroutines.Dispatchers;
import kotlinx.coroutines.ExecutorsKt;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jboss.threads.EnhancedQueueExecutor;

/** Starts and ends each contender. All the peers' settings are here, except the timer wheel's. */
final class Pools {
    static final int CORES = Runtime.getRuntime().availableProcessors();

    private Pools() {}

    static ExecutorService start(Contender pool) {
        return switch (pool) {
            case MILLRACE, MILLRACE_DEFAULT -> millrace(pool).build();
            case MILLRACE_VIRTUAL -> millrace(pool).virtualThreads().build();
            case MILLRACE_MONITORED ->
                Monitored.watch(millrace(Contender.MILLRACE).build());
            case FJP, FJP_TIMERS -> new ForkJoinPool(CORES);
            case TPE, GUAVA -> fixed(new LinkedBlockingQueue<>());
            case TPE_LTQ -> fixed(new LinkedTransferQueue<>());
            case TPE_HEAP -> fixed(new PriorityBlockingQueue<>());
            case TPE_256 -> Executors.newFixedThreadPool(256);
            case CACHED -> Executors.newCachedThreadPool();
            case VIRTUAL -> virtual();
            case JBOSS -> jboss();
            case JETTY -> jetty();
            case KOTLIN -> new PlainService(ExecutorsKt.asExecutor(Dispatchers.getDefault()), () -> {});
            case KOTLIN_LIMITED ->
                new PlainService(ExecutorsKt.asExecutor(Dispatchers.getIO().limitedParallelism(CORES, null)), () -> {});
            case RESILIENCE4J -> bulkhead();
            case STPE -> scheduled();
            case MILLRACE_STARTER, BOOT, TPE_BOUNDED, NETTY, STREAM ->
                throw new IllegalArgumentException(pool + " is made by its row");
        };
    }

    /** Starts a pool that holds any backlog, as the peers do anyway. */
    static ExecutorService unbounded(Contender pool) {
        return pool.isMillrace() ? millrace(pool).unboundedQueue().build() : start(pool);
    }

    /** Starts a pool whose submitters wait while {@code capacity} tasks do. */
    static ExecutorService bounded(Contender pool, int capacity) {
        if (pool.isMillrace()) {
            return millrace(pool).queueCapacity(capacity).build();
        }
        if (pool == Contender.TPE_BOUNDED) {
            ThreadPoolExecutor executor = fixed(new ArrayBlockingQueue<>(capacity));
            executor.setRejectedExecutionHandler(
                    (task, full) -> Waits.uninterrupted(() -> full.getQueue().put(task)));
            return executor;
        }
        ExecutorService unbounded = start(pool);
        Semaphore room = new Semaphore(capacity);
        Executor guarded = task -> {
            room.acquireUninterruptibly();
            unbounded.execute(() -> {
                room.release();
                task.run();
            });
        };
        return new PlainService(guarded, () -> stop(unbounded));
    }

    static PoolBuilder millrace(Contender pool) {
        PoolBuilder builder = TaskPool.builder("bench");
        return pool == Contender.MILLRACE ? builder.threads(CORES) : builder;
    }

    static ThreadPoolExecutor fixed(BlockingQueue<Runnable> queue) {
        ThreadPoolExecutor executor = new ThreadPoolExecutor(CORES, CORES, 0, TimeUnit.SECONDS, queue);
        executor.prestartAllCoreThreads();
        return executor;
    }

    static void stop(ExecutorService pool) {
        pool.shutdownNow();
        Waits.uninterrupted(() -> Waits.check(
                pool.awaitTermination(Waits.PATIENCE.toSeconds(), TimeUnit.SECONDS), "the pool did not terminate"));
    }

    private static ExecutorService virtual() {
        try {
            return (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("virtual threads need JDK 21", e);
        }
    }

    private static ExecutorService jboss() {
        EnhancedQueueExecutor executor = new EnhancedQueueExecutor.Builder()
                .setCorePoolSize(CORES)
                .setMaximumPoolSize(CORES)
                .setQueueLimited(false)
                .setRegisterMBean(false)
                .build();
        executor.prestartAllCoreThreads();
        return executor;
    }

    private static ExecutorService jetty() {
        QueuedThreadPool pool = new QueuedThreadPool(CORES, CORES);
        pool.setReservedThreads(0);
        LifeCycle.start(pool);
        return new PlainService(pool, () -> LifeCycle.stop(pool));
    }

    private static ExecutorService bulkhead() {
        ThreadPoolBulkhead bulkhead = ThreadPoolBulkhead.of(
                "bench",
                ThreadPoolBulkheadConfig.custom()
                        .coreThreadPoolSize(CORES)
                        .maxThreadPoolSize(CORES)
                        .queueCapacity(65_536)
                        .build());
        return new PlainService(bulkhead::submit, () -> {
            try {
                bulkhead.close();
            } catch (Exception e) {
                throw new IllegalStateException("the bulkhead did not close", e);
            }
        });
    }

    private static ExecutorService scheduled() {
        ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(CORES);
        executor.setRemoveOnCancelPolicy(true);
        return executor;
    }
}
