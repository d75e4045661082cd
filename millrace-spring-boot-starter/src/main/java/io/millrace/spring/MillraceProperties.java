package io.millrace.spring;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code millrace}. This is not a bean: a refresh would rebind a bean before its values are checked.
 *
 * @param enabled Whether to configure Millrace at all.
 * @param propagateContext Whether the MDC and the current observation follow each task from its submitter.
 * @param shutdownGrace How long the pools may drain when the application stops. Defaults to
 *     Boot's await-termination-period, or else spring.lifecycle.timeout-per-shutdown-phase.
 * @param server Settings for the embedded web server.
 * @param pools Pools by name. By default "application" runs Async methods, and "scheduling" runs Scheduled ones.
 */
@ConfigurationProperties(MillraceProperties.PREFIX)
public record MillraceProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("true") boolean propagateContext,
        @Nullable Duration shutdownGrace,
        @DefaultValue Server server,
        @DefaultValue Map<String, PoolProperties> pools) {
    static final String PREFIX = "millrace";
    static final String POOLS = PREFIX + ".pools";
    static final String SERVER_POOL = PREFIX + ".server.pool";
    static final String DEFAULT_POOL = "application";
    static final String SCHEDULING_POOL = "scheduling";

    /**
     * Settings for the embedded web server.
     *
     * @param pool Name of a pool for the request threads of Tomcat or Jetty. It need not be declared under
     *     millrace.pools. If not set, the server keeps its own threads.
     */
    public record Server(@Nullable String pool) {}

    static boolean isDefaultPool(String name) {
        return name.equals(DEFAULT_POOL) || name.equals(SCHEDULING_POOL);
    }

    PoolProperties pool(String name) {
        return pools.getOrDefault(name, PoolProperties.NONE);
    }

    boolean isServerPool(String name) {
        return name.equals(server.pool());
    }
}
