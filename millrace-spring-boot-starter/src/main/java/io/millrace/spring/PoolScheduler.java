package io.millrace.spring;

import static io.millrace.spring.MillraceProperties.SCHEDULING_POOL;

import io.millrace.Overflow;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.ErrorHandler;

/** Boot's scheduler, on the pool {@code scheduling}. It has the class of Boot's own, as {@link PoolExecutor} has. */
@SuppressWarnings("serial")
final class PoolScheduler extends ThreadPoolTaskScheduler implements Dispatcher.Source {
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(60);

    private final Pools pools;
    private volatile @Nullable PoolFacade facade;
    private volatile @Nullable JobScheduler jobs;

    // The superclass has no getters for these.
    private @Nullable TaskDecorator decorator;
    private @Nullable ErrorHandler errorHandler;
    private volatile boolean awaitTermination;
    private volatile long periodMillis;

    PoolScheduler(Pools pools) {
        this.pools = pools;
    }

    @Override
    protected ScheduledExecutorService createExecutor(
            int size, ThreadFactory factory, RejectedExecutionHandler unused) {
        if (facade == null || facade.isShutdown()) {
            BootLimits limits = new BootLimits(size, BootLimits.NO_LIMIT, BootLimits.NO_LIMIT, KEEP_ALIVE, true);
            Supplier<Patience> patience = () -> Patience.ofBoots(awaitTermination, periodMillis);
            PoolFacade made = new PoolFacade(pools, SCHEDULING_POOL, limits);
            made.open(new BootSettings(
                    PoolBeans.SCHEDULER, limits, Overflow.reject(), this, factory, false, decorator, patience));
            facade = made;
            rewire();
        }
        return facade;
    }

    /** Spring's setters also work on a scheduler that is already running. */
    private void rewire() {
        if (facade != null) {
            facade.decorateWith(decorator);
            JobScheduler made = pools.schedulerOn(facade.pool(), pools.context(decorator), this::getClock);
            made.setErrorHandler(errorHandler);
            jobs = made;
        }
    }

    private JobScheduler jobs() {
        return Objects.requireNonNull(jobs, "The scheduler has not been initialized");
    }

    private PoolFacade facade() {
        return Objects.requireNonNull(facade, "The scheduler has not been initialized");
    }

    @Override
    public Dispatcher dispatcher() {
        return facade().dispatcher();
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
    public void setTaskDecorator(TaskDecorator taskDecorator) {
        decorator = taskDecorator;
        rewire();
    }

    @Override
    public void setErrorHandler(ErrorHandler handler) {
        super.setErrorHandler(handler);
        errorHandler = handler;
        rewire();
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
