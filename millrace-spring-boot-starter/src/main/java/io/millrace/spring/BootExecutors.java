package io.millrace.spring;

import static io.millrace.spring.BootLimits.NO_LIMIT;
import static io.millrace.spring.MillraceProperties.DEFAULT_POOL;
import static io.millrace.spring.MillraceProperties.SCHEDULING_POOL;

import io.millrace.Overflow;
import java.time.Duration;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.task.SimpleAsyncTaskExecutorCustomizer;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerCustomizer;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Makes the replacement for each kind of executor and scheduler that Spring would have used, with the same limits. */
final class BootExecutors {
    private static final String EXECUTION = "spring.task.execution.";
    private static final String SCHEDULING = "spring.task.scheduling.";

    private final ListableBeanFactory beans;
    private final Binder binder;

    BootExecutors(ListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        binder = Binder.get(environment);
    }

    PoolExecutor executor(String meterName) {
        PoolExecutor executor = beans.getBeanProvider(ThreadPoolTaskExecutorBuilder.class)
                .getIfUnique(ThreadPoolTaskExecutorBuilder::new)
                .configure(new PoolExecutor(pools(), meterName));
        renameUnlessChosen(executor, EXECUTION, "task-", DEFAULT_POOL);
        return executor;
    }

    PoolScheduler scheduler() {
        PoolScheduler scheduler = beans.getBeanProvider(ThreadPoolTaskSchedulerBuilder.class)
                .getIfUnique(ThreadPoolTaskSchedulerBuilder::new)
                .configure(new PoolScheduler(pools()));
        renameUnlessChosen(scheduler, SCHEDULING, "scheduling-", SCHEDULING_POOL);
        return scheduler;
    }

    /** In place of the thread for each call that Spring starts when it finds no executor. */
    PoolExecutor unlimitedExecutor(String meterName) {
        PoolExecutor executor = new PoolExecutor(pools(), meterName);
        executor.setCorePoolSize(NO_LIMIT);
        executor.setAllowCoreThreadTimeOut(true);
        executor.setTaskDecorator(pools().decoratorBeans());
        executor.setThreadNamePrefix(Pools.threadPrefix(DEFAULT_POOL));
        return executor;
    }

    /** Few who have declared an executor know that Spring passes it over, so this says so. */
    PoolExecutor unchosenExecutor() {
        LogFactory.getLog(BootExecutors.class)
                .warn("Spring finds no single TaskExecutor for @Async, so any number of calls may run at once, as"
                        + " without Millrace. Set millrace.pools.application.max-threads, or make yours @Primary");
        return unlimitedExecutor(DEFAULT_POOL);
    }

    PoolExecutor virtualExecutor() {
        PoolExecutor executor = unlimitedExecutor(PoolBeans.APPLICATION_EXECUTOR);
        makeVirtual(executor, EXECUTION, DEFAULT_POOL, SimpleAsyncTaskExecutorCustomizer.class);
        Overflow whenFull = Overflow.reject();
        int limit = concurrencyLimit(EXECUTION);
        if (limit != NO_LIMIT) {
            executor.setCorePoolSize(limit);
            executor.setMaxPoolSize(limit);
            executor.setQueueCapacity(0);
            whenFull = isOn(EXECUTION + "simple.reject-tasks-when-limit-reached") ? whenFull : Overflow.block();
        }
        long period = awaitedMillis(EXECUTION);
        executor.override(
                whenFull,
                isOn(EXECUTION + "simple.cancel-remaining-tasks-on-close")
                        ? new Patience(Duration.ZERO, Duration.ofMillis(period))
                        : Patience.ofBoots(true, period));
        return executor;
    }

    PoolScheduler virtualScheduler() {
        PoolScheduler scheduler = new PoolScheduler(pools());
        makeVirtual(scheduler, SCHEDULING, SCHEDULING_POOL, SimpleAsyncTaskSchedulerCustomizer.class);
        scheduler.setPoolSize(concurrencyLimit(SCHEDULING));
        scheduler.setTaskDecorator(pools().decoratorBeans());
        scheduler.setWaitForTasksToCompleteOnShutdown(true);
        scheduler.setAwaitTerminationMillis(awaitedMillis(SCHEDULING));
        return scheduler;
    }

    private void makeVirtual(ExecutorConfigurationSupport executor, String prefix, String pool, Class<?> customizer) {
        executor.setVirtualThreads(
                !Boolean.FALSE.equals(pools().properties().pool(pool).virtualThreads()));
        executor.setThreadNamePrefix(
                binder.bind(prefix + "thread-name-prefix", String.class).orElseGet(() -> Pools.threadPrefix(pool)));
        for (String name : beans.getBeanNamesForType(customizer, true, false)) {
            LogFactory.getLog(BootExecutors.class)
                    .warn("The " + customizer.getSimpleName() + " '" + name + "' does not apply to the Millrace pool "
                            + pool + ", which has taken over. Use a TaskPoolCustomizer");
        }
    }

    /** Threads are named after their pool, unless the application has asked for other names. */
    private void renameUnlessChosen(ExecutorConfigurationSupport executor, String prefix, String boots, String pool) {
        String current = executor.getThreadNamePrefix();
        boolean untouched =
                current.equals(boots) || current.equals(executor.getClass().getSimpleName() + "-");
        if (untouched
                && !binder.bind(prefix + "thread-name-prefix", String.class).isBound()) {
            executor.setThreadNamePrefix(Pools.threadPrefix(pool));
        }
    }

    private int concurrencyLimit(String prefix) {
        int limit =
                binder.bind(prefix + "simple.concurrency-limit", Integer.class).orElseGet(() -> -1);
        return limit > 0 ? limit : NO_LIMIT;
    }

    private long awaitedMillis(String prefix) {
        return isOn(prefix + "shutdown.await-termination")
                ? binder.bind(prefix + "shutdown.await-termination-period", Duration.class)
                        .orElseGet(() -> Duration.ZERO)
                        .toMillis()
                : 0;
    }

    private boolean isOn(String property) {
        return binder.bind(property, Boolean.class).orElseGet(() -> false);
    }

    private Pools pools() {
        return beans.getBean(Pools.class);
    }
}
