package io.millrace.spring;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.aop.Advice;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.scheduling.annotation.AsyncAnnotationAdvisor;
import org.springframework.scheduling.annotation.AsyncAnnotationBeanPostProcessor;

/**
 * Puts {@link AsyncInterceptor} in the place of Spring's, in each proxy that {@code @EnableAsync} has made. It has no
 * order, and so runs after Spring's post-processor.
 */
final class AsyncMethods implements BeanPostProcessor {
    /** The package at the start of this bean's name differs between Spring 6 and 7. */
    private static final String SPRINGS_PROCESSOR = ".internalAsyncAnnotationProcessor";

    private final ListableBeanFactory beans;
    private final boolean standardSetUp;
    private final Map<Advisor, Advisor> replacements = new ConcurrentHashMap<>();

    AsyncMethods(ListableBeanFactory beans) {
        this.beans = beans;
        // A post-processor of the application's own has an executor and a handler that cannot be read.
        String[] processors = beans.getBeanNamesForType(AsyncAnnotationBeanPostProcessor.class, true, false);
        standardSetUp = processors.length == 1 && processors[0].endsWith(SPRINGS_PROCESSOR);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        Object next = bean;
        while (standardSetUp && next instanceof Advised proxy) {
            for (Advisor advisor : proxy.getAdvisors()) {
                if (advisor.getClass() == AsyncAnnotationAdvisor.class && !proxy.isFrozen()) {
                    proxy.replaceAdvisor(advisor, replacements.computeIfAbsent(advisor, this::replacement));
                }
            }
            next = AopProxyUtils.getSingletonTarget(next);
        }
        return bean;
    }

    /** Null unless some proxy has been given one. */
    @Nullable
    AsyncInterceptor interceptor() {
        return replacements.values().stream()
                .map(advisor -> (AsyncInterceptor) advisor.getAdvice())
                .findAny()
                .orElse(null);
    }

    private Advisor replacement(Advisor springs) {
        return new OnPools(((AsyncAnnotationAdvisor) springs).getPointcut(), new AsyncInterceptor(beans));
    }

    @SuppressWarnings("serial")
    private static final class OnPools extends AsyncAnnotationAdvisor {
        private final Pointcut methods;
        private final Advice interceptor;

        OnPools(Pointcut methods, Advice interceptor) {
            this.methods = methods;
            this.interceptor = interceptor;
        }

        @Override
        public Pointcut getPointcut() {
            return methods;
        }

        @Override
        public Advice getAdvice() {
            return interceptor;
        }
    }
}
