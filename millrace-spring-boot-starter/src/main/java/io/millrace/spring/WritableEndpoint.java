package io.millrace.spring;

import io.millrace.TaskPool;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.lang.Nullable;

/**
 * The endpoint with its write operations. It is a class of its own because Boot also grants full access for
 * {@code enabled=true} and for the default of all endpoints, and neither says that pools may be changed.
 */
@Endpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Boot 3.5 does not take JSpecify's Nullable to mean an optional parameter.
final class WritableEndpoint extends MillraceEndpoint {
    WritableEndpoint(PoolRegistry registry) {
        super(registry);
    }

    /**
     * Changes the settings that are given, all or none. Each is written as in {@link PoolProperties}. The change lasts
     * until a restart, or until a refresh changes that pool's properties.
     *
     * @return the pool's report after the change, or a reply of 400 that says why there was none
     */
    @WriteOperation
    public Object reconfigure(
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
            return refusal("No setting was given. The settings are " + known);
        }
        return change(name, settings);
    }

    /**
     * Cancels a listed task, and interrupts it if it runs.
     *
     * @param part must be {@code tasks}
     * @return its id under the key {@code cancelled}, or a reply of 404 that says why it was not
     */
    @DeleteOperation
    public Object cancel(@Selector String name, @Selector String part, @Selector long id) {
        TaskPool pool = part.equals(TASKS) ? registry.find(name) : null;
        if (pool == null || !pool.cancelTask(id)) {
            String reason = pool == null
                    ? "The path is {pool}/tasks/{id}, and the pools are "
                            + registry.byName().keySet()
                    : "Task " + id + " has ended, has not been listed, or cannot be cancelled";
            return error(reason, WebEndpointResponse.STATUS_NOT_FOUND);
        }
        LogFactory.getLog(MillraceEndpoint.class).info("Cancelled task " + id + " through the actuator: " + pool);
        return Map.of("cancelled", id);
    }

    private Object change(String name, Map<String, String> settings) {
        TaskPool pool = registry.find(name);
        if (pool == null) {
            return refusal(
                    "There is no such pool. The pools are " + registry.byName().keySet());
        }
        try {
            PoolProperties given = PoolProperties.of(settings);
            pool.reconfigure(builder -> PoolSettings.apply(given, builder));
        } catch (BindException unreadable) {
            return refusal(unreadable.getName() + ": "
                    + NestedExceptionUtils.getMostSpecificCause(unreadable).getMessage());
        } catch (InvalidConfigurationPropertyValueException invalid) {
            return refusal(String.valueOf(invalid.getMessage()));
        }
        LogFactory.getLog(MillraceEndpoint.class).info("Changed through the actuator: " + pool.config());
        return PoolReport.of(pool);
    }

    private static WebEndpointResponse<Map<String, String>> refusal(String reason) {
        LogFactory.getLog(MillraceEndpoint.class)
                .warn("Refused a change through the actuator: " + reason.replaceAll("\\p{Cc}", " "));
        return error(reason, WebEndpointResponse.STATUS_BAD_REQUEST);
    }
}
