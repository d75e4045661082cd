package io.millrace.spring;

import io.millrace.TaskPool;
import java.lang.reflect.Field;
import java.util.Objects;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.config.DependencyDescriptor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.context.annotation.ContextAnnotationAutowireCandidateResolver;

/**
 * Keeps the starter's pools out of injections that worked without them. A pool is a {@code ScheduledExecutorService},
 * of which Boot has none: code that takes one if there is one, or collects them all, would find its work moved behind
 * the {@code @Async} calls, or would shut their pool down.
 */
final class PoolInjection extends ContextAnnotationAutowireCandidateResolver {
    private static final String STARTERS_POOL = PoolInjection.class.getName();

    /** A resolver of the application's own stays, since a factory has only one. */
    static void install(DefaultListableBeanFactory beans) {
        if (beans.getAutowireCandidateResolver().getClass() == ContextAnnotationAutowireCandidateResolver.class) {
            beans.setAutowireCandidateResolver(new PoolInjection());
        }
    }

    static void mark(BeanDefinition pool) {
        pool.setAttribute(STARTERS_POOL, true);
    }

    @Override
    public boolean isAutowireCandidate(BeanDefinitionHolder bean, DependencyDescriptor point) {
        return super.isAutowireCandidate(bean, point)
                && (!bean.getBeanDefinition().hasAttribute(STARTERS_POOL) || asksForAPool(point) || needsOne(point));
    }

    private boolean asksForAPool(DependencyDescriptor point) {
        return hasQualifier(point)
                || point.getResolvableType().toClass().getPackageName().equals(TaskPool.class.getPackageName());
    }

    /** Neither optional nor a collection, so without a pool the application would not start. */
    private boolean needsOne(DependencyDescriptor point) {
        Field field = point.getField();
        Class<?> declared = field != null
                ? field.getType()
                : Objects.requireNonNull(point.getMethodParameter()).getParameterType();
        return declared.isAssignableFrom(TaskPool.class) && isRequired(point);
    }
}
