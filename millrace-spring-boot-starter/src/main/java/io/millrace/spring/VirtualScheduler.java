package io.millrace.spring;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledFuture;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.util.ErrorHandler;

/**
 * Boot's scheduler under {@code spring.threads.virtual.enabled}, on the pool {@code scheduling}. It has the class of Boot's
 * own, as {@link PoolExecutor} has. No thread of the superclass ever starts.
 */
@SuppressWarnings("serial")
final class VirtualScheduler extends SimpleAsyncTaskScheduler implements Dispatcher.Source, InitializingBean {
    private final VirtualPool pool;
    private volatile @Nullable ErrorHandler errorHandler;

    VirtualScheduler(Pools pools) {
        pool = new VirtualPool(pools, this);
    }

    private JobScheduler jobs() {
        JobScheduler jobs = pool.jobs(this::getClock);
        jobs.setErrorHandler(errorHandler);
        jobs.letRunsOverlap();
        return jobs;
    }

    @Override
    public void afterPropertiesSet() {
        pool.open(MillraceProperties.SCHEDULING_POOL, PoolBeans.SCHEDULER);
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        return jobs().schedule(task, trigger);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        return jobs().schedule(task, startTime);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return jobs().scheduleAtFixedRate(task, startTime, period);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return jobs().scheduleAtFixedRate(task, period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return jobs().scheduleWithFixedDelay(task, startTime, delay);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return jobs().scheduleWithFixedDelay(task, delay);
    }

    @Override
    public void execute(Runnable task) {
        var unused = submit(task);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return schedule(task, getClock().instant());
    }

    @Override
    public void setErrorHandler(ErrorHandler handler) {
        errorHandler = handler;
    }

    @Override
    public void setTargetTaskExecutor(Executor target) {
        LogFactory.getLog(VirtualScheduler.class)
                .warn("The scheduler's target executor does not apply, since jobs run on the Millrace pool "
                        + MillraceProperties.SCHEDULING_POOL + ". To keep it, declare the scheduler as a bean");
    }

    /** Only an application calls this form; the context's own stop goes through {@link PoolLifecycle}. */
    @Override
    public void stop() {
        super.stop();
        pool.facade().pool().pause();
    }

    @Override
    public void start() {
        super.start();
        pool.facade().pool().resume();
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
