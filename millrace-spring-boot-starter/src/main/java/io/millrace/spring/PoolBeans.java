package io.millrace.spring;

import static io.millrace.spring.MillraceProperties.DEFAULT_POOL;
import static io.millrace.spring.MillraceProperties.SCHEDULING_POOL;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.AsyncAnnotationBeanPostProcessor;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/**
 * Registers the pools' beans, and puts pools behind the executor and the scheduler that Spring would use.
 *
 * <p>This runs after every configuration class. A pool is an {@code Executor}, so one declared earlier would turn off
 * Boot's executor and all that Boot wires to it; here Boot has already decided, and only its beans are replaced.
 */
final class PoolBeans {
    static final String APPLICATION_EXECUTOR = "applicationTaskExecutor";
    static final String SCHEDULER = "taskScheduler";

    /** Exists if {@code @Async} is to run on a pool where Spring's own search would end elsewhere. */
    static final String ASYNC_EXECUTOR = "millraceAsyncExecutor";

    private static final String SPRINGS_EXECUTOR = "taskExecutor";

    private final DefaultListableBeanFactory beans;
    private final MillraceProperties properties;
    private final BootExecutors replacements;
    private final BeanSurvey survey;

    PoolBeans(DefaultListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        properties = PropertyReader.read(environment);
        replacements = new BootExecutors(beans, environment);
        survey = new BeanSurvey(beans);
    }

    static String beanName(String pool) {
        return pool + "TaskPool";
    }

    void register() {
        PoolInjection.install(beans);
        String usersPool = survey.theOne(TaskPool.class);
        String asyncChoice = survey.theOne(TaskExecutor.class);

        boolean scheduling = registerScheduler(usersPool);
        String executor = registerExecutor(usersPool, asyncChoice);
        if (usersPool == null || executor != null || isConfigured(DEFAULT_POOL)) {
            registerPool(DEFAULT_POOL, executor);
        }
        if (scheduling || isConfigured(SCHEDULING_POOL)) {
            registerPool(SCHEDULING_POOL, scheduling ? SCHEDULER : null);
        }
        for (String name : properties.pools().keySet()) {
            if (!name.equals(DEFAULT_POOL) && !name.equals(SCHEDULING_POOL)) {
                registerPool(name, null);
            }
        }
    }

    private boolean isConfigured(String pool) {
        return properties.pools().containsKey(pool);
    }

    /** {@code owner} is the executor or scheduler that builds the pool, from its own settings. */
    private void registerPool(String name, @Nullable String owner) {
        RootBeanDefinition pool = new RootBeanDefinition(TaskPool.class, () -> {
            if (owner != null) {
                beans.getBean(owner);
            }
            return pools().get(name);
        });
        pool.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        // Whoever injects an Executor by type keeps getting the one that they got before.
        pool.setFallback(true);
        PoolInjection.mark(pool);
        pool.setDefaultCandidate(name.equals(DEFAULT_POOL));
        pool.setLazyInit(!isConfigured(name));
        pool.setDestroyMethodName("");
        beans.registerBeanDefinition(beanName(name), pool);
        if (!beans.isBeanNameInUse(name)) {
            beans.registerAlias(beanName(name), name);
        }
        properties.pool(name).groups().keySet().forEach(group -> registerGroup(name, group));
    }

    /** A group is injected only by its qualifier, so it takes the place of no other executor. */
    private void registerGroup(String pool, String name) {
        RootBeanDefinition group = new RootBeanDefinition(
                TaskGroup.class,
                () -> beans.getBean(beanName(pool), TaskPool.class).group(name));
        group.setFallback(true);
        group.setDefaultCandidate(false);
        beans.registerBeanDefinition(pool + "." + name, group);
        long namesakes = properties.pools().values().stream()
                .filter(any -> any.groups().containsKey(name))
                .count();
        if (namesakes > 1 || isConfigured(name) || MillraceProperties.isDefaultPool(name)) {
            return;
        }
        if (!beans.isBeanNameInUse(name)) {
            beans.registerAlias(pool + "." + name, name);
        } else if (!beans.isTypeMatch(name, Executor.class)) {
            // The application's own executor of that name keeps it, or @Async would find two.
            group.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        }
    }

    /** Returns whether the scheduler now runs on the pool {@code scheduling}. */
    private boolean registerScheduler(@Nullable String usersPool) {
        BeanSurvey.Origin origin = survey.origin(SCHEDULER);
        boolean configured = isConfigured(SCHEDULING_POOL);
        if (origin == BeanSurvey.Origin.BOOT) {
            replace(SCHEDULER, PoolScheduler.class, replacements::scheduler);
            return true;
        } else if (origin == BeanSurvey.Origin.BOOT_VIRTUAL) {
            replace(SCHEDULER, VirtualScheduler.class, replacements::virtualScheduler);
            return true;
        } else if (origin != BeanSurvey.Origin.NONE || !onlyPoolsDisplacedTheScheduler()) {
            return false;
        } else if (usersPool != null && !configured) {
            replace(SCHEDULER, TaskScheduler.class, () -> pools().schedulerOn(usersPool(usersPool)));
            return false;
        }
        replace(SCHEDULER, PoolScheduler.class, replacements::scheduler).setFallback(true);
        return true;
    }

    private boolean onlyPoolsDisplacedTheScheduler() {
        return !survey.candidates(ScheduledAnnotationBeanPostProcessor.class).isEmpty()
                && survey.candidates(TaskScheduler.class).isEmpty()
                && survey.candidates(TaskPool.class).containsAll(survey.candidates(ScheduledExecutorService.class));
    }

    /**
     * Returns the bean that runs on the pool {@code application}, if one does.
     *
     * @param asyncChoice the {@code TaskExecutor} that Spring would have found for {@code @Async}
     */
    private @Nullable String registerExecutor(@Nullable String usersPool, @Nullable String asyncChoice) {
        BeanSurvey.Origin origin = survey.origin(APPLICATION_EXECUTOR);
        boolean configured = isConfigured(DEFAULT_POOL);
        boolean choseBootsScheduler = SCHEDULER.equals(asyncChoice) && survey.wasBoots(SCHEDULER);
        boolean choseUsers = asyncChoice == null
                ? beans.containsBean(SPRINGS_EXECUTOR)
                : !choseBootsScheduler && !survey.wasBoots(asyncChoice);

        if (survey.wasBoots(APPLICATION_EXECUTOR)) {
            if (origin == BeanSurvey.Origin.BOOT) {
                replace(APPLICATION_EXECUTOR, PoolExecutor.class, () -> replacements.executor(APPLICATION_EXECUTOR));
            } else {
                replace(APPLICATION_EXECUTOR, VirtualExecutor.class, replacements::virtualExecutor);
            }
            if (configured && !choseUsers) {
                beans.registerAlias(APPLICATION_EXECUTOR, ASYNC_EXECUTOR);
            }
            return APPLICATION_EXECUTOR;
        } else if (choseUsers) {
            return null;
        }

        // Boot has backed off, and Spring would use the scheduler or a thread for each call.
        boolean nameIsFree = origin == BeanSurvey.Origin.NONE;
        String name = nameIsFree ? APPLICATION_EXECUTOR : ASYNC_EXECUTOR;
        String meterName = nameIsFree ? APPLICATION_EXECUTOR : DEFAULT_POOL;
        if (configured) {
            standIn(
                    name,
                    () -> choseBootsScheduler
                            ? replacements.executor(meterName)
                            : replacements.unlimitedExecutor(meterName));
            return name;
        } else if (usersPool != null) {
            standIn(name, () -> new SubmitterExecutor(usersPool(usersPool), pools().sharedContext()));
        } else if (!choseBootsScheduler
                && !survey.candidates(AsyncAnnotationBeanPostProcessor.class).isEmpty()) {
            // Under a name that nothing else looks for, so that only @Async moves.
            standIn(ASYNC_EXECUTOR, replacements::unchosenExecutor).setLazyInit(true);
            return ASYNC_EXECUTOR;
        }
        return null;
    }

    /** Registers an executor for {@code @Async} that changes no injection by type. */
    private RootBeanDefinition standIn(String name, Supplier<AsyncTaskExecutor> executor) {
        RootBeanDefinition definition = replace(name, AsyncTaskExecutor.class, executor);
        definition.setFallback(true);
        definition.setAutowireCandidate(name.equals(APPLICATION_EXECUTOR));
        if (name.equals(APPLICATION_EXECUTOR)) {
            for (String alias : List.of(ASYNC_EXECUTOR, SPRINGS_EXECUTOR)) {
                if (!beans.isBeanNameInUse(alias)) {
                    beans.registerAlias(name, alias);
                }
            }
        }
        return definition;
    }

    private <T> RootBeanDefinition replace(String name, Class<T> type, Supplier<T> supplier) {
        if (beans.containsBeanDefinition(name)) {
            beans.removeBeanDefinition(name);
        }
        RootBeanDefinition definition = new RootBeanDefinition(type, supplier);
        definition.setLazyInit(false);
        beans.registerBeanDefinition(name, definition);
        return definition;
    }

    private TaskPool usersPool(String beanName) {
        return beans.getBean(beanName, TaskPool.class);
    }

    private Pools pools() {
        return beans.getBean(Pools.class);
    }
}
