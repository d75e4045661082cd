package io.millrace.spring;

import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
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
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.context.aot.AbstractAotProcessor;
import org.springframework.core.SpringProperties;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Configures Millrace in a Spring Boot application, unless {@code millrace.enabled} is {@code false}. */
@AutoConfiguration
@Conditional(MillraceAutoConfiguration.Enabled.class)
@ImportRuntimeHints(MillraceRuntimeHints.class)
public final class MillraceAutoConfiguration {
    MillraceAutoConfiguration() {}

    /** Ahead-of-time processing is passed over, so that the pools follow the properties that the application runs with. */
    @Bean
    static BeanDefinitionRegistryPostProcessor millracePoolBeans(Environment environment) {
        return registry -> {
            if (!SpringProperties.getFlag(AbstractAotProcessor.AOT_PROCESSING)) {
                new PoolBeans((DefaultListableBeanFactory) registry, environment).register();
            }
        };
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static PoolRegistry millracePoolRegistry(ConfigurableListableBeanFactory beans, Environment environment) {
        return new PoolRegistry(
                beans,
                PropertyReader.bootsGrace(environment),
                PropertyReader.read(environment).shutdownGrace());
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AsyncMethods millraceAsyncMethods(ListableBeanFactory beans) {
        return new AsyncMethods(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static TaskMethods millraceTaskMethods(ConfigurableListableBeanFactory beans) {
        return new TaskMethods(beans);
    }

    @Bean
    QualifiedJobs millraceQualifiedJobs(BeanFactory beans) {
        return new QualifiedJobs(beans);
    }

    @Bean
    Pools millracePools(
            Environment environment,
            PoolRegistry registry,
            ObjectProvider<TaskDecorator> decorators,
            ObjectProvider<TaskPoolCustomizer> customizers,
            TaskMethods methods) {
        return new Pools(PropertyReader.read(environment), registry, decorators, customizers, methods);
    }

    @Bean
    PoolLifecycle millraceLifecycle(ApplicationContext context, PoolRegistry registry, Pools pools) {
        return new PoolLifecycle(context, registry, pools.recurringJobs());
    }

    @Bean
    PoolUse millracePoolUse(
            ConfigurableListableBeanFactory beans, PoolRegistry registry, Pools pools, Environment environment) {
        return new PoolUse(
                beans, registry, pools.properties(), isOn(environment, "spring.main.lazy-initialization", false));
    }

    @Bean
    @Conditional(HealthEnabled.class)
    HealthIndicatorFactory millraceHealthIndicator(ConfigurableListableBeanFactory beans, PoolRegistry registry) {
        return new HealthIndicatorFactory(
                HealthIndicatorFactory.indicatorType(beans.getBeanClassLoader()).orElseThrow(),
                () -> PoolHealth.of(registry.byName()));
    }

    /** {@code ConditionalOnProperty} would take any mistyped value for "off". */
    private static boolean isOn(Environment environment, String property, boolean byDefault) {
        return Binder.get(environment).bind(property, Boolean.class).orElseGet(() -> byDefault);
    }

    static class Enabled implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return isOn(context.getEnvironment(), "millrace.enabled", true);
        }
    }

    /** Boot's own condition for this is in a different package in each version. */
    static class HealthEnabled implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            boolean byDefault = isOn(environment, "management.health.defaults.enabled", true);
            return HealthIndicatorFactory.indicatorType(context.getClassLoader())
                            .isPresent()
                    && isOn(environment, "management.health.millrace.enabled", byDefault);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(WebServerFactoryCustomizer.class)
    static class WebServer {
        @Bean(RequestThreads.BEAN_NAME)
        RequestThreads millraceRequestThreads(
                ConfigurableListableBeanFactory beans, Pools pools, Environment environment) {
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
        SmartInitializingSingleton millraceMeters(
                PoolRegistry pools, PoolUse use, ObjectProvider<MeterRegistry> meters) {
            return () -> meters.ifUnique(registry -> pools.forEach(new PoolMeters(registry, use)::add));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {
        @Bean
        @ConditionalOnAvailableEndpoint
        @Conditional(WritesClosed.class)
        MillraceEndpoint millraceEndpoint(PoolRegistry registry) {
            return new MillraceEndpoint(registry);
        }

        @Bean
        @ConditionalOnAvailableEndpoint
        @Conditional(WritesOpen.class)
        WritableEndpoint millraceWritableEndpoint(PoolRegistry registry) {
            return new WritableEndpoint(registry);
        }

        static class WritesOpen implements Condition {
            @Override
            public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
                return Binder.get(context.getEnvironment())
                                .bind("management.endpoint.millrace.access", Access.class)
                                .orElseGet(() -> Access.READ_ONLY)
                        == Access.UNRESTRICTED;
            }
        }

        static class WritesClosed extends WritesOpen {
            @Override
            public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
                return !super.matches(context, metadata);
            }
        }
    }
}
