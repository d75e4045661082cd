package io.millrace.spring;

import io.millrace.PoolConfig;
import io.millrace.TaskGroup;
import io.millrace.spring.PoolRegistry.Member;
import io.millrace.spring.PoolRegistry.Role;
import java.lang.reflect.AnnotatedElement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells which pools the application uses, and warns at start-up of settings and customizers that reach none. */
final class PoolUse implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(PoolUse.class);

    private final ConfigurableListableBeanFactory beans;
    private final PoolRegistry registry;
    private final MillraceProperties properties;
    private final boolean lazyBeans;
    private @Nullable Set<String> qualifiers;

    PoolUse(
            ConfigurableListableBeanFactory beans,
            PoolRegistry registry,
            MillraceProperties properties,
            boolean lazyBeans) {
        this.beans = beans;
        this.registry = registry;
        this.properties = properties;
        this.lazyBeans = lazyBeans;
    }

    /** A pool that is not configured is built only when something asks for it. */
    boolean isUsed(Member member) {
        return (member.role() != Role.NAMED && member.role() != Role.SERVER)
                || !properties.pools().containsKey(member.name())
                || !member.pool().groups().isEmpty()
                || beans.getDependentBeans(member.beanName()).length > 0
                || member.pool().stats().accepted() > 0
                || qualifiers().contains(member.name())
                || qualifiers().contains(member.beanName());
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (lazyBeans) {
            return; // The beans that inject a pool may not exist yet.
        }
        List<Member> members = registry.members();
        members.stream().filter(member -> !isUsed(member)).forEach(member -> LOG.warn(unused(member)));
        members.forEach(this::warnOfQueueSettings);
        members.forEach(this::warnOfGroupLimits);
        boolean anyBuilt = members.stream().anyMatch(member -> member.role() != Role.USERS)
                || beans.containsBeanDefinition(PoolBeans.ASYNC_EXECUTOR);
        if (!anyBuilt) {
            for (String name : beans.getBeanNamesForType(TaskPoolCustomizer.class, true, false)) {
                LOG.warn("The TaskPoolCustomizer '" + name + "' has no effect, because the starter has built no pool."
                        + " It does not apply to the application's own beans");
            }
        }
    }

    /** A timer that comes due is never refused or shed, and a request that finds no room is always answered. */
    private void warnOfQueueSettings(Member member) {
        PoolProperties given = properties.pool(member.name());
        boolean hasPolicy = given.whenFull() != null || given.blockTimeout() != null;
        String prefix = MillraceProperties.POOLS + "." + member.name() + ": ";
        if (member.role() == Role.SCHEDULER
                && (hasPolicy || given.queueCapacity() != null || given.sheddingTarget() != null)) {
            LOG.warn(prefix + "queue-capacity, when-full and shedding do not apply to scheduled jobs");
        } else if (member.role() == Role.SERVER && hasPolicy) {
            LOG.warn(prefix + "when-full does not apply to requests, which get 503 when the pool is full");
        }
    }

    /** Boot's 8 threads are easily forgotten. */
    private void warnOfGroupLimits(Member member) {
        PoolConfig pool = member.pool().config();
        if (member.role() == Role.USERS || PoolSettings.isUnlimited(pool)) {
            return;
        }
        for (TaskGroup group : member.pool().groups()) {
            int limit = group.config().limit().orElse(0);
            if (limit >= pool.maxThreads()
                    && (pool.virtualThreads() || !group.config().virtualThreads())) {
                String prefix = MillraceProperties.POOLS + "." + member.name() + ".";
                LOG.warn(
                        prefix + GroupSettings.path(group.name()) + " has a limit of " + limit + ", so it can take all "
                                + pool.maxThreads() + " threads of its pool. Raise " + prefix + "max-threads");
            }
        }
    }

    private static String unused(Member member) {
        if (member.role() == Role.SERVER) {
            return MillraceProperties.SERVER_POOL + " is set, but the application starts no web server of its own";
        }
        String pool = member.name();
        String why = switch (pool) {
            case MillraceProperties.DEFAULT_POOL -> "@Async runs on an executor of the application's own";
            case MillraceProperties.SCHEDULING_POOL ->
                "there is no @EnableScheduling, or the application has a scheduler of its own";
            default ->
                "no @Async, @Scheduled or @Qualifier names it. Is the name mistyped? The default pools are "
                        + MillraceProperties.DEFAULT_POOL + " and " + MillraceProperties.SCHEDULING_POOL;
        };
        return MillraceProperties.POOLS + "." + pool + " is set, but nothing uses that pool: " + why;
    }

    private synchronized Set<String> qualifiers() {
        if (qualifiers == null) {
            Set<String> found = new HashSet<>();
            for (String name : beans.getBeanDefinitionNames()) {
                Class<?> type = beans.getType(name, false);
                if (type != null && !type.getName().startsWith("org.springframework.")) {
                    collectFromClass(typeBehindProxy(name, type), found);
                }
            }
            qualifiers = found;
        }
        return qualifiers;
    }

    private Class<?> typeBehindProxy(String name, Class<?> type) {
        Object bean = beans.getSingleton(name);
        return bean != null && AopUtils.isAopProxy(bean)
                ? AopProxyUtils.ultimateTargetClass(bean)
                : ClassUtils.getUserClass(type);
    }

    private void collectFromClass(Class<?> type, Set<String> found) {
        if (AnnotationUtils.isCandidateClass(type, List.of(Async.class, Scheduled.class))) {
            collect(type, found);
            ReflectionUtils.doWithMethods(
                    type, method -> collect(method, found), ReflectionUtils.USER_DECLARED_METHODS);
        }
    }

    private void collect(AnnotatedElement element, Set<String> found) {
        Async async = AnnotatedElementUtils.findMergedAnnotation(element, Async.class);
        if (async != null) {
            found.add(String.valueOf(beans.resolveEmbeddedValue(async.value())));
        }
        for (Scheduled job :
                AnnotatedElementUtils.getMergedRepeatableAnnotations(element, Scheduled.class, Schedules.class)) {
            found.add(String.valueOf(beans.resolveEmbeddedValue(job.scheduler())));
        }
    }
}
