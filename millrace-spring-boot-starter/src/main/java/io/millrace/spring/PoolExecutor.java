package io.millrace.spring;

import static io.millrace.spring.MillraceProperties.DEFAULT_POOL;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/**
 * Boot's executor, on the pool {@code application}. It has the class of Boot's own, so that Boot's builder configures
 * it with the application's properties and customizers, and code that injects that class still works.
 */
@SuppressWarnings("serial")
final class PoolExecutor extends ThreadPoolTaskExecutor implements Dispatcher.Source {
    private final Pools pools;
    private final String meterName;
    private volatile @Nullable PoolFacade facade;

    // The superclass has no getters for these.
    private @Nullable TaskDecorator decorator;
    private boolean coreTimesOut;
    private volatile boolean awaitTermination;
    private volatile long periodMillis;

    PoolExecutor(Pools pools, String meterName) {
        this.pools = pools;
        this.meterName = meterName;
    }

    @Override
    protected ExecutorService initializeExecutor(ThreadFactory factory, RejectedExecutionHandler handler) {
        Duration keepAlive = Duration.ofSeconds(getKeepAliveSeconds());
        BootLimits limits =
                new BootLimits(getCorePoolSize(), getMaxPoolSize(), getQueueCapacity(), keepAlive, coreTimesOut);
        if (facade != null && !facade.isShutdown()) {
            facade.reinitialize(limits, facade.overflow(handler));
        } else {
            PoolFacade made = new PoolFacade(pools, DEFAULT_POOL, limits);
            made.open(new BootSettings(
                    meterName,
                    limits,
                    made.overflow(handler),
                    this,
                    factory,
                    false,
                    decorator,
                    () -> Patience.ofBoots(awaitTermination, periodMillis)));
            facade = made;
        }
        return facade;
    }

    private PoolFacade facade() {
        return Objects.requireNonNull(facade, "The executor has not been initialized");
    }

    @Override
    public Dispatcher dispatcher() {
        return facade().dispatcher();
    }

    @Override
    public ThreadPoolExecutor getThreadPoolExecutor() {
        return facade != null ? facade : super.getThreadPoolExecutor();
    }

    @Override
    public CompletableFuture<Void> submitCompletable(Runnable task) {
        return completable(task, Executors.<Void>callable(task, null));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> submitCompletable(Callable<T> task) {
        return completable(task, task);
    }

    private <T extends @Nullable Object> CompletableFuture<T> completable(Object task, Callable<T> work) {
        try {
            return dispatcher().call(TaskNames.of(task), work, false);
        } catch (RejectedExecutionException refused) {
            throw new TaskRejectedException(facade(), task, refused);
        }
    }

    @Override
    public int getPoolSize() {
        return facade == null ? super.getPoolSize() : facade.getPoolSize();
    }

    @Override
    public int getActiveCount() {
        return facade == null ? 0 : facade.getActiveCount();
    }

    @Override
    public int getQueueSize() {
        return facade == null ? 0 : facade.getQueue().size();
    }

    @Override
    public void setCorePoolSize(int threads) {
        if (facade != null) {
            facade.setCorePoolSize(threads);
        }
        super.setCorePoolSize(threads);
    }

    @Override
    public void setMaxPoolSize(int threads) {
        if (facade != null) {
            facade.setMaximumPoolSize(threads);
        }
        super.setMaxPoolSize(threads);
    }

    @Override
    public void setKeepAliveSeconds(int seconds) {
        if (facade != null) {
            facade.setKeepAliveTime(seconds, TimeUnit.SECONDS);
        }
        super.setKeepAliveSeconds(seconds);
    }

    @Override
    public void setAllowCoreThreadTimeOut(boolean allow) {
        coreTimesOut = allow;
    }

    @Override
    public void setTaskDecorator(TaskDecorator taskDecorator) {
        decorator = taskDecorator;
        if (facade != null) {
            facade.decorateWith(taskDecorator);
        }
    }

    @Override
    public void setWaitForTasksToCompleteOnShutdown(boolean wait) {
        super.setWaitForTasksToCompleteOnShutdown(wait);
        awaitTermination = wait;
    }

    @Override
    public void setAwaitTerminationSeconds(int seconds) {
        setAwaitTerminationMillis(seconds * 1000L);
    }

    @Override
    public void setAwaitTerminationMillis(long millis) {
        super.setAwaitTerminationMillis(millis);
        periodMillis = millis;
    }

    /** Only an application calls this form; the context's own stop goes through {@link PoolLifecycle}. */
    @Override
    public void stop() {
        super.stop();
        facade().pool().pause();
    }

    @Override
    public void start() {
        super.start();
        facade().pool().resume();
    }

    /** {@link PoolLifecycle} ends all pools together. */
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {}

    @Override
    public void destroy() {
        pools.finish(facade().pool());
    }
}
