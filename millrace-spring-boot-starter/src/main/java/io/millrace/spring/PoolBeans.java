package io.millrace.spring;

import static io.millrace.spring.MillraceProperties.DEFAULT_POOL;

import io.millrace.TaskPool;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.RuntimeBeanReference;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.AutowireCandidateQualifier;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.TaskExecutor;
import org.springframework.core.type.MethodMetadata;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;

/**
 * Registers the pools' beans, and puts the default pool behind Spring's executor and scheduler.
 *
 * <p>This runs after every configuration class. A pool is an {@code Executor}, so one declared earlier would turn off
 * Boot's executor and all that Boot wires to it; here Boot has already decided, and only its beans are replaced.
 */
final class PoolBeans {
    static final String POOLS_BEAN = "millracePools";
    static final String EXECUTORS_BEAN = "millraceDefaultExecutors";
    static final String LIFECYCLE_BEAN = "millraceLifecycle";
    static final String APPLICATION_EXECUTOR = "applicationTaskExecutor";

    private static final String ASYNC_EXECUTOR = "taskExecutor";
    private static final String SCHEDULER = "taskScheduler";
    private static final String BOOTS_PACKAGE = "org.springframework.boot.autoconfigure.task.";

    private final DefaultListableBeanFactory beans;
    private final MillraceProperties properties;
    private final ReplacedSettings replaced;

    PoolBeans(DefaultListableBeanFactory beans, MillraceProperties properties, ReplacedSettings replaced) {
        this.beans = beans;
        this.properties = properties;
        this.replaced = replaced;
    }

    static String beanName(String pool) {
        return pool + "TaskPool";
    }

    void register() {
        String usersPool = properties.pools().containsKey(DEFAULT_POOL) ? null : theOne(TaskPool.class);
        boolean usersOwnTimers = !candidates(TaskPool.class).containsAll(candidates(ScheduledExecutorService.class));
        if (usersPool == null) {
            registerPool(DEFAULT_POOL);
        }
        String defaultPool = usersPool != null ? usersPool : beanName(DEFAULT_POOL);
        registerScheduler(defaultPool, usersOwnTimers);
        registerExecutor(defaultPool);
        properties.pools().keySet().stream()
                .filter(name -> !name.equals(DEFAULT_POOL))
                .forEach(this::registerPool);
    }

    private void registerPool(String name) {
        RootBeanDefinition pool = madeBy(POOLS_BEAN, "build", TaskPool.class, name);
        pool.addQualifier(new AutowireCandidateQualifier(Qualifier.class, name));
        // Whoever injects an Executor by type keeps getting the one that they got before.
        pool.setFallback(true);
        pool.setDefaultCandidate(name.equals(DEFAULT_POOL));
        pool.setLazyInit(false);
        // The lifecycle ends the pool, even if start-up fails. Spring would call close(), which has no time limit.
        pool.setDestroyMethodName("");
        pool.setDependsOn(LIFECYCLE_BEAN);
        beans.registerBeanDefinition(beanName(name), pool);
        if (!beans.isBeanNameInUse(name)) {
            beans.registerAlias(beanName(name), name);
        }
    }

    private void registerScheduler(String pool, boolean usersOwnTimers) {
        boolean unscheduled =
                !candidates(ScheduledAnnotationBeanPostProcessor.class).isEmpty()
                        && !beans.containsBean(SCHEDULER)
                        && candidates(TaskScheduler.class).isEmpty()
                        && !usersOwnTimers;
        if (removeBoots(SCHEDULER) || unscheduled) {
            beans.registerBeanDefinition(
                    SCHEDULER,
                    madeBy(EXECUTORS_BEAN, "scheduler", TaskScheduler.class, new RuntimeBeanReference(pool)));
            replaced.warnOfScheduling();
        }
    }

    private void registerExecutor(String pool) {
        boolean wasBoots = removeBoots(APPLICATION_EXECUTOR);
        // Spring looks for the one TaskExecutor, then for this name, and then starts a thread for each call.
        boolean asyncHasAnExecutor = theOne(TaskExecutor.class) != null || beans.containsBean(ASYNC_EXECUTOR);
        if (wasBoots || (!asyncHasAnExecutor && !beans.containsBean(APPLICATION_EXECUTOR))) {
            RootBeanDefinition executor =
                    madeBy(EXECUTORS_BEAN, "executor", AsyncTaskExecutor.class, new RuntimeBeanReference(pool));
            executor.setFallback(!wasBoots);
            beans.registerBeanDefinition(APPLICATION_EXECUTOR, executor);
            replaced.warnOfExecution();
        }
        if (!asyncHasAnExecutor) {
            beans.registerAlias(APPLICATION_EXECUTOR, ASYNC_EXECUTOR);
        }
    }

    /** Leaves the bean alone if it is the user's, or if the user asked Boot for virtual threads. */
    private boolean removeBoots(String name) {
        MethodMetadata method = beans.containsBeanDefinition(name)
                        && beans.getBeanDefinition(name) instanceof AnnotatedBeanDefinition annotated
                ? annotated.getFactoryMethodMetadata()
                : null;
        if (method == null
                || !method.getDeclaringClassName().startsWith(BOOTS_PACKAGE)
                || method.getMethodName().contains("VirtualThreads")) {
            return false;
        }
        beans.removeBeanDefinition(name);
        return true;
    }

    /** The user's bean that a look-up by this type would find, if it would find one. */
    private @Nullable String theOne(Class<?> type) {
        List<String> all = candidates(type);
        List<String> preferred = all.size() == 1
                ? all
                : all.stream()
                        .filter(name -> beans.containsBeanDefinition(name)
                                && beans.getBeanDefinition(name).isPrimary())
                        .toList();
        return preferred.size() == 1 ? preferred.get(0) : null;
    }

    private List<String> candidates(Class<?> type) {
        return Arrays.stream(beans.getBeanNamesForType(type, true, false))
                .filter(name -> !beans.containsBeanDefinition(name)
                        || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
                        || (definition.isAutowireCandidate() && definition.isDefaultCandidate()))
                .toList();
    }

    private static RootBeanDefinition madeBy(String factory, String method, Class<?> type, Object argument) {
        RootBeanDefinition definition = new RootBeanDefinition();
        definition.setTargetType(type);
        definition.setFactoryBeanName(factory);
        definition.setFactoryMethodName(method);
        definition.getConstructorArgumentValues().addIndexedArgumentValue(0, argument);
        return definition;
    }
}
