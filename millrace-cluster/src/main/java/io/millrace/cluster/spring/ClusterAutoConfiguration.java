package io.millrace.cluster.spring;

import io.micrometer.core.instrument.binder.MeterBinder;
import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterBuilder;
import io.millrace.cluster.ClusterHealth;
import io.millrace.cluster.ClusterStats;
import io.millrace.cluster.Codec;
import io.millrace.cluster.micrometer.ClusterMetrics;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggerConfiguration;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Makes a {@link Cluster} bean, with its meters and health check, when {@code millrace.cluster.name} is set. */
@AutoConfiguration
@ConditionalOnProperty(ClusterProperties.PREFIX + ".name")
@EnableConfigurationProperties(ClusterProperties.class)
public final class ClusterAutoConfiguration {
    private static final String AUDIT_LOG = "org.apache.activemq.audit";

    ClusterAutoConfiguration() {}

    @Bean
    Cluster millraceCluster(
            ClusterProperties properties,
            ConfigurableListableBeanFactory beans,
            ObjectProvider<Codec> codec,
            ObjectProvider<ClusterCustomizer> customizers,
            ObjectProvider<LoggingSystem> logging) {
        logging.ifAvailable(ClusterAutoConfiguration::quietAuditLog);
        TaskPool pool = ClusterProperties.text(properties.pool())
                .map(name -> beans.getBean(name, TaskPool.class))
                .orElseGet(() -> beans.getBean(TaskPool.class));
        ClusterBuilder builder = properties.toBuilder(pool).manualStart();
        new HandlerMethods(beans, properties, codec.getIfAvailable(Codec::json), pool).addTo(builder);
        customizers.orderedStream().forEach(customizer -> customizer.customize(builder));
        return builder.build();
    }

    @Bean
    ClusterLifecycle millraceClusterLifecycle(Cluster millraceCluster, ClusterProperties properties) {
        return new ClusterLifecycle(millraceCluster, properties.shutdownGrace());
    }

    /** At Boot's default level, Artemis writes several lines for every task. */
    private static void quietAuditLog(LoggingSystem logging) {
        LoggerConfiguration current;
        try {
            current = logging.getLoggerConfiguration(AUDIT_LOG);
        } catch (UnsupportedOperationException unmanaged) {
            return;
        }
        if (current == null || current.getConfiguredLevel() == null) {
            logging.setLogLevel(AUDIT_LOG, LogLevel.WARN);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class Meters {
        @Bean
        @ConditionalOnMissingBean
        ClusterMetrics millraceClusterMetrics(Cluster millraceCluster) {
            return new ClusterMetrics(millraceCluster);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class HealthCheck {
        @Bean
        @ConditionalOnEnabledHealthIndicator("millrace-cluster")
        @ConditionalOnMissingBean(name = "millraceClusterHealthIndicator")
        HealthIndicator millraceClusterHealthIndicator(Cluster millraceCluster) {
            return () -> {
                ClusterHealth health = millraceCluster.health();
                ClusterStats stats = millraceCluster.stats();
                return (health.isUp() ? Health.up() : Health.down().withDetail("problems", health.problems()))
                        .withDetail("backlog", stats.backlog())
                        .withDetail("deadLetters", stats.deadLetters())
                        .build();
            };
        }
    }
}
