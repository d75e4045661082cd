package io.millrace.spring;

import io.millrace.Overflow;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/**
 * A pool in the shape of the JDK's, which is what Spring's executor and scheduler hold and hand out. It lets an
 * application go on reading their sizes, resizing them and shutting them down. No thread of the superclass ever starts.
 */
final class PoolFacade extends ScheduledThreadPoolExecutor implements Dispatcher.Source {
    private final Pools pools;
    private final String name;
    private volatile BootLimits limits;
    private volatile @Nullable Dispatcher dispatcher;
    private @Nullable TaskPool pool;

    PoolFacade(Pools pools, String name, BootLimits limits) {
        super(0);
        this.pools = pools;
        this.name = name;
        this.limits = limits;
    }

    /** Apart from the constructor, since the settings' overflow policy needs this object. */
    void open(BootSettings settings) {
        pool = pools.inherit(name, settings);
        decorateWith(settings.decorator());
    }

    /** Spring reads an executor's queue capacity and rejection handler each time that it is initialized. */
    synchronized void reinitialize(BootLimits next, Overflow whenFull) {
        pools.rebase(name, next, builder -> {
            next.applyTo(builder);
            builder.whenFull(whenFull);
        });
        limits = next;
    }

    void decorateWith(@Nullable TaskDecorator decorator) {
        dispatcher = new Dispatcher(pool(), pools.context(decorator));
    }

    TaskPool pool() {
        return Objects.requireNonNull(pool);
    }

    @Override
    public Dispatcher dispatcher() {
        return Objects.requireNonNull(dispatcher);
    }

    Overflow overflow(RejectedExecutionHandler handler) {
        Class<?> policy = handler.getClass();
        if (policy == AbortPolicy.class) {
            return Overflow.reject();
        } else if (policy == CallerRunsPolicy.class) {
            return Overflow.callerRuns();
        } else if (policy == DiscardPolicy.class) {
            return Overflow.discard();
        } else if (policy == DiscardOldestPolicy.class) {
            return Overflow.discardOldest();
        }
        return Overflow.handler((task, full) -> {
            handler.rejectedExecution(task, this);
            return true;
        });
    }

    @Override
    public void setRejectedExecutionHandler(RejectedExecutionHandler handler) {
        super.setRejectedExecutionHandler(handler);
        pools.rebase(name, limits, builder -> builder.whenFull(overflow(handler)));
    }

    @Override
    public void setCorePoolSize(int threads) {
        resize(old -> old.withCore(threads));
    }

    @Override
    public void setMaximumPoolSize(int threads) {
        resize(old -> old.withMax(threads));
    }

    @Override
    public void setKeepAliveTime(long time, TimeUnit unit) {
        resize(old -> old.withKeepAlive(Duration.ofNanos(unit.toNanos(time))));
    }

    private synchronized void resize(UnaryOperator<BootLimits> change) {
        BootLimits next = change.apply(limits);
        if (next.core() < 0 || next.max() < Math.max(1, next.core())) {
            throw new IllegalArgumentException(
                    "The core size is " + next.core() + ", but must be from 0 to the maximum, " + next.max());
        }
        pools.rebase(name, next, next::applyTo);
        limits = next;
    }

    @Override
    public int getCorePoolSize() {
        return limits.core();
    }

    @Override
    public int getMaximumPoolSize() {
        return limits.max();
    }

    @Override
    public long getKeepAliveTime(TimeUnit unit) {
        return unit.convert(limits.keepAlive());
    }

    @Override
    public int getPoolSize() {
        return pool().stats().threads();
    }

    @Override
    public int getActiveCount() {
        return pool().stats().busyThreads();
    }

    @Override
    public int getLargestPoolSize() {
        return pool().stats().peakThreads();
    }

    @Override
    public long getTaskCount() {
        return pool().stats().accepted();
    }

    @Override
    public long getCompletedTaskCount() {
        return pool().stats().ended();
    }

    @Override
    public BlockingQueue<Runnable> getQueue() {
        return new QueueFacade(pool(), dispatcher());
    }

    @Override
    public void execute(Runnable task) {
        dispatcher().execute(task);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return dispatcher().submit(TaskNames.of(task), Executors.callable(task));
    }

    @Override
    public <T> Future<T> submit(Runnable task, T result) {
        return dispatcher().submit(TaskNames.of(task), Executors.callable(task, result));
    }

    @Override
    public <T> Future<T> submit(Callable<T> task) {
        return dispatcher().submit(TaskNames.of(task), task);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return pool().schedule(task, delay, unit);
    }

    @Override
    public <T> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit) {
        return pool().schedule(task, delay, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long first, long period, TimeUnit unit) {
        return pool().scheduleAtFixedRate(task, first, period, unit);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
        return pool().scheduleWithFixedDelay(task, first, delay, unit);
    }

    @Override
    public void shutdown() {
        pool().shutdown();
    }

    @Override
    public List<Runnable> shutdownNow() {
        return pool().shutdownNow();
    }

    @Override
    public boolean isShutdown() {
        return pool().isShutdown();
    }

    @Override
    public boolean isTerminating() {
        return isShutdown() && !isTerminated();
    }

    @Override
    public boolean isTerminated() {
        return pool().isTerminated();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return pool().awaitTermination(timeout, unit);
    }

    @Override
    public String toString() {
        return pool().toString();
    }
}
