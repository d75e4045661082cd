package io.millrace.spring;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;

/**
 * Boot's executor under {@code spring.threads.virtual.enabled}, on the pool {@code application}. It has the class of Boot's
 * own, as {@link PoolExecutor} has.
 */
@SuppressWarnings("serial")
final class VirtualExecutor extends SimpleAsyncTaskExecutor implements Dispatcher.Source, InitializingBean {
    private final VirtualPool pool;

    VirtualExecutor(Pools pools) {
        pool = new VirtualPool(pools, this);
    }

    @Override
    public void afterPropertiesSet() {
        pool.open(MillraceProperties.DEFAULT_POOL, PoolBeans.APPLICATION_EXECUTOR);
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return pool.submit(task, Executors.callable(task));
    }

    @Override
    public void setRejectTasksWhenLimitReached(boolean reject) {
        pool.rejects = reject;
        pool.followLimit();
    }

    @Override
    public Dispatcher dispatcher() {
        return pool.facade().dispatcher();
    }

    @Override
    @SuppressWarnings("deprecation")
    public void execute(Runnable task, long startTimeout) {
        execute(task);
    }

    @Override
    public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
        return pool.submit(task, task);
    }

    @Override
    public CompletableFuture<Void> submitCompletable(Runnable task) {
        return pool.call(task, Executors.<Void>callable(task, null));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> submitCompletable(Callable<T> task) {
        return pool.call(task, task);
    }

    @Override
    public void setVirtualThreads(boolean virtual) {
        pool.virtualThreads = virtual;
    }

    @Override
    public void setTaskDecorator(TaskDecorator decorator) {
        pool.decorateWith(decorator);
    }

    @Override
    public void setConcurrencyLimit(int limit) {
        super.setConcurrencyLimit(limit);
        pool.followLimit();
    }

    @Override
    public void setTaskTerminationTimeout(long millis) {
        pool.terminationMillis = millis;
    }

    @Override
    public void setCancelRemainingTasksOnClose(boolean cancel) {
        pool.cancelsOnClose = cancel;
    }

    @Override
    public void close() {
        super.close();
        pool.close();
    }
}
