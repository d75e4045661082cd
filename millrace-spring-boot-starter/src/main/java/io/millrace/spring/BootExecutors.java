package io.millrace.spring;

import static io.millrace.spring.BootLimits.NO_LIMIT;
import static io.millrace.spring.MillraceProperties.DEFAULT_POOL;
import static io.millrace.spring.MillraceProperties.SCHEDULING_POOL;

import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.task.SimpleAsyncTaskExecutorBuilder;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskExecutorBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerBuilder;
import org.springframework.core.env.Environment;
import org.springframework.util.CustomizableThreadCreator;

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

    VirtualExecutor virtualExecutor() {
        VirtualExecutor executor = beans.getBeanProvider(SimpleAsyncTaskExecutorBuilder.class)
                .getIfUnique(() -> new SimpleAsyncTaskExecutorBuilder().virtualThreads(true))
                .configure(new VirtualExecutor(pools()));
        renameUnlessChosen(executor, EXECUTION, "task-", DEFAULT_POOL);
        return executor;
    }

    VirtualScheduler virtualScheduler() {
        VirtualScheduler scheduler = beans.getBeanProvider(SimpleAsyncTaskSchedulerBuilder.class)
                .getIfUnique(() -> new SimpleAsyncTaskSchedulerBuilder().virtualThreads(true))
                .configure(new VirtualScheduler(pools()));
        renameUnlessChosen(scheduler, SCHEDULING, "scheduling-", SCHEDULING_POOL);
        return scheduler;
    }

    /** Threads are named after their pool, unless the application has asked for other names. */
    private void renameUnlessChosen(CustomizableThreadCreator executor, String prefix, String boots, String pool) {
        String current = executor.getThreadNamePrefix();
        boolean untouched =
                current.equals(boots) || current.equals(executor.getClass().getSimpleName() + "-");
        if (untouched
                && !binder.bind(prefix + "thread-name-prefix", String.class).isBound()) {
            executor.setThreadNamePrefix(Pools.threadPrefix(pool));
        }
    }

    private Pools pools() {
        return beans.getBean(Pools.class);
    }
}
