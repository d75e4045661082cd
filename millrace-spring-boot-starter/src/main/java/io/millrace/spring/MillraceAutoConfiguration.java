package io.millrace.spring;

import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.TaskPool;
import io.millrace.micrometer.TaskPoolMetrics;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Configures Millrace in a Spring Boot application, unless {@code millrace.enabled} is {@code false}. */
@AutoConfiguration
@Conditional(MillraceAutoConfiguration.Enabled.class)
public final class MillraceAutoConfiguration {
    MillraceAutoConfiguration() {}

    @Bean
    static BeanDefinitionRegistryPostProcessor millracePoolBeans(Environment environment) {
        return registry -> new PoolBeans(
                        (DefaultListableBeanFactory) registry,
                        PropertyReader.read(environment),
                        new ReplacedSettings(environment))
                .register();
    }

    @Bean
    TaskContext millraceTaskContext(Environment environment, ObjectProvider<TaskDecorator> decorators) {
        return new TaskContext(PropertyReader.read(environment).propagateContext(), decorators);
    }

    @Bean(PoolBeans.POOLS_BEAN)
    Pools millracePools(Environment environment, TaskContext context, ObjectProvider<TaskPoolCustomizer> customizers) {
        return new Pools(PropertyReader.read(environment), context, customizers);
    }

    @Bean(PoolBeans.EXECUTORS_BEAN)
    DefaultExecutors millraceDefaultExecutors(Pools pools, TaskContext context) {
        return new DefaultExecutors(pools, context);
    }

    @Bean(PoolBeans.LIFECYCLE_BEAN)
    PoolLifecycle millraceLifecycle(ApplicationContext context, Pools pools) {
        return new PoolLifecycle(
                context, pools, Objects.requireNonNull(pools.properties().shutdownGrace()));
    }

    /** {@code ConditionalOnProperty} would take any mistyped value for "off". */
    static class Enabled implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return Binder.get(context.getEnvironment())
                    .bind("millrace.enabled", Boolean.class)
                    .orElseGet(() -> true);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(WebServerFactoryCustomizer.class)
    static class WebServer {
        @Bean
        RequestThreads millraceRequestThreads(BeanFactory beans, Pools pools, Environment environment) {
            return new RequestThreads(beans, pools.properties().server().pool(), new ReplacedSettings(environment));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(EnvironmentChangeEvent.class)
    static class Refresh {
        @Bean
        ApplicationListener<EnvironmentChangeEvent> millraceRefreshListener(Pools pools, Environment environment) {
            return event -> pools.refresh(environment);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Meters {
        /** Not a {@code MeterBinder}: a registry would then need the pools, whose decorators may need the registry. */
        @Bean
        @Lazy(false)
        SmartInitializingSingleton millraceMeters(ListableBeanFactory beans, ObjectProvider<MeterRegistry> registry) {
            return () -> registry.ifUnique(meters -> beans.getBeansOfType(TaskPool.class, false, false)
                    .forEach((beanName, pool) ->
                            new TaskPoolMetrics(pool, tag(beanName, pool), List.of()).bindTo(meters)));
        }

        /** Dashboards know Boot's executor by its bean's name. */
        private static String tag(String beanName, TaskPool pool) {
            return beanName.equals(PoolBeans.beanName(MillraceProperties.DEFAULT_POOL))
                    ? PoolBeans.APPLICATION_EXECUTOR
                    : pool.config().name();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {
        @Bean
        @ConditionalOnAvailableEndpoint
        MillraceEndpoint millraceEndpoint(ListableBeanFactory beans) {
            return new MillraceEndpoint(beans);
        }
    }
}
