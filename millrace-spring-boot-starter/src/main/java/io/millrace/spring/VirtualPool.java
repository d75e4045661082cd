package io.millrace.spring;

import io.millrace.Overflow;
import java.time.Clock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;

/**
 * The pool behind a {@link VirtualExecutor} or a {@link VirtualScheduler}, and the settings of theirs for which Spring has
 * no getters.
 */
final class VirtualPool {
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(60);

    boolean virtualThreads;
    volatile boolean rejects;
    volatile boolean cancelsOnClose;
    volatile long terminationMillis;

    private final Pools pools;
    private final SimpleAsyncTaskExecutor bean;
    private volatile @Nullable TaskDecorator decorator;
    private volatile @Nullable PoolFacade facade;

    VirtualPool(Pools pools, SimpleAsyncTaskExecutor bean) {
        this.pools = pools;
        this.bean = bean;
    }

    void open(String name, String meterName) {
        PoolFacade made = new PoolFacade(pools, name, limits());
        made.open(new BootSettings(
                meterName,
                limits(),
                whenFull(),
                bean,
                bean.getThreadFactory(),
                virtualThreads,
                decorator,
                this::patience));
        facade = made;
    }

    /** At its concurrency limit Boot's executor has no queue, but a job that is due must wait somewhere. */
    private BootLimits limits() {
        int limit = bean.getConcurrencyLimit() > 0 ? bean.getConcurrencyLimit() : BootLimits.NO_LIMIT;
        boolean queues = limit == BootLimits.NO_LIMIT || bean instanceof SimpleAsyncTaskScheduler;
        return new BootLimits(limit, limit, queues ? BootLimits.NO_LIMIT : 0, KEEP_ALIVE, true);
    }

    private Overflow whenFull() {
        return rejects || limits().capacity() > 0 ? Overflow.reject() : Overflow.block();
    }

    private Patience patience() {
        return cancelsOnClose
                ? new Patience(Duration.ZERO, Duration.ofMillis(terminationMillis))
                : Patience.ofBoots(true, terminationMillis);
    }

    /** Spring's setters also work on a bean that is already running. */
    void followLimit() {
        if (facade != null) {
            facade.reinitialize(limits(), whenFull());
        }
    }

    void decorateWith(TaskDecorator taskDecorator) {
        decorator = taskDecorator;
        if (facade != null) {
            facade.decorateWith(taskDecorator);
        }
    }

    PoolFacade facade() {
        return Objects.requireNonNull(facade, "The executor has not been initialized");
    }

    JobScheduler jobs(Supplier<Clock> clock) {
        return pools.schedulerOn(facade().pool(), pools.context(decorator), clock);
    }

    <T extends @Nullable Object> Future<T> submit(Object task, Callable<T> work) {
        return accept(task, () -> facade().dispatcher().submit(TaskNames.of(task), work));
    }

    <T extends @Nullable Object> CompletableFuture<T> call(Object task, Callable<T> work) {
        return accept(task, () -> facade().dispatcher().call(TaskNames.of(task), work, false));
    }

    void execute(Runnable task) {
        accept(task, () -> {
            facade().execute(task);
            return task;
        });
    }

    private <T> T accept(Object task, Supplier<T> submission) {
        try {
            return submission.get();
        } catch (RejectedExecutionException refused) {
            throw new TaskRejectedException(facade(), task, refused);
        }
    }

    void close() {
        pools.finish(facade().pool());
    }
}
