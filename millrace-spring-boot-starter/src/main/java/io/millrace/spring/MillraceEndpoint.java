package io.millrace.spring;

import io.millrace.TaskPool;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.lang.Nullable;

/**
 * The actuator endpoint {@code millrace}: each pool's settings, stats and findings. It is read-only until
 * {@code management.endpoint.millrace.access} is {@code unrestricted}.
 */
@Endpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 does not take JSpecify's Nullable to mean an optional parameter.
final class MillraceEndpoint {
    private final ListableBeanFactory beans;

    MillraceEndpoint(ListableBeanFactory beans) {
        this.beans = beans;
    }

    /** {@return a report of every pool bean, by the pool's name, under the key {@code pools}} */
    @ReadOperation
    public Map<String, Object> pools() {
        Map<String, Object> reports = new TreeMap<>();
        byName().forEach((name, pool) -> reports.put(name, PoolReport.of(pool)));
        return Map.of("pools", reports);
    }

    /**
     * Reports on one pool.
     *
     * @param name the name of the pool
     * @return its report, or null if there is no such pool
     */
    @ReadOperation
    @Nullable
    public Map<String, Object> pool(@Selector String name) {
        TaskPool pool = byName().get(name);
        return pool == null ? null : PoolReport.of(pool);
    }

    /**
     * Changes the settings that are given, all or none. Each is written as in {@link PoolProperties}. The change lasts
     * until a restart, or until a refresh changes that pool's properties.
     *
     * @return the pool's report after the change
     */
    @WriteOperation
    public Map<String, Object> reconfigure(
            @Selector String name,
            @Nullable String minThreads,
            @Nullable String maxThreads,
            @Nullable String keepAlive,
            @Nullable String queueCapacity,
            @Nullable String whenFull,
            @Nullable String blockTimeout,
            @Nullable String sizing,
            @Nullable String watermarkLow,
            @Nullable String watermarkHigh,
            @Nullable String watermarkInterval,
            @Nullable String aging,
            @Nullable String sheddingTarget,
            @Nullable String sheddingInterval,
            @Nullable String slowTaskThreshold,
            @Nullable String diagnosisWindow,
            @Nullable String logStalls) {
        Map<String, String> settings = new HashMap<>();
        settings.put("minThreads", minThreads);
        settings.put("maxThreads", maxThreads);
        settings.put("keepAlive", keepAlive);
        settings.put("queueCapacity", queueCapacity);
        settings.put("whenFull", whenFull);
        settings.put("blockTimeout", blockTimeout);
        settings.put("sizing", sizing);
        settings.put("watermarkLow", watermarkLow);
        settings.put("watermarkHigh", watermarkHigh);
        settings.put("watermarkInterval", watermarkInterval);
        settings.put("aging", aging);
        settings.put("sheddingTarget", sheddingTarget);
        settings.put("sheddingInterval", sheddingInterval);
        settings.put("slowTaskThreshold", slowTaskThreshold);
        settings.put("diagnosisWindow", diagnosisWindow);
        settings.put("logStalls", logStalls);
        String known = String.join(", ", new TreeMap<>(settings).keySet());
        settings.values().removeIf(value -> value == null || value.isBlank());
        if (settings.isEmpty()) {
            throw badRequest("No setting was given. The settings are " + known);
        }
        return change(name, settings);
    }

    private Map<String, Object> change(String name, Map<String, String> settings) {
        Map<String, TaskPool> pools = byName();
        TaskPool pool = pools.get(name);
        if (pool == null) {
            throw badRequest("There is no such pool. The pools are " + pools.keySet());
        }
        try {
            PoolProperties given = PoolProperties.of(settings);
            pool.reconfigure(builder -> PoolSettings.apply(given, builder));
        } catch (BindException | InvalidConfigurationPropertyValueException invalid) {
            throw badRequest(String.valueOf(invalid.getMessage()));
        }
        LogFactory.getLog(MillraceEndpoint.class).info("Changed through the actuator: " + pool.config());
        return PoolReport.of(pool);
    }

    /** Pools' names need not be unique, so a later one with the same name goes by its bean's. */
    private Map<String, TaskPool> byName() {
        Map<String, TaskPool> pools = new TreeMap<>();
        beans.getBeansOfType(TaskPool.class, false, false).forEach((beanName, pool) -> {
            if (pools.putIfAbsent(pool.config().name(), pool) != null) {
                pools.put(beanName, pool);
            }
        });
        return pools;
    }

    /** Logs the reason too, because by default Boot leaves it out of the reply. */
    private static InvalidEndpointRequestException badRequest(String reason) {
        LogFactory.getLog(MillraceEndpoint.class)
                .warn("Refused a change through the actuator: " + reason.replaceAll("\\p{Cc}", " "));
        return new InvalidEndpointRequestException(reason, reason);
    }
}
