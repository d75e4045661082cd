package io.millrace.spring;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindResult;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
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
        TaskPool pool = registry.find(name);
        if (pool == null) {
            return refusal(
                    "There is no such pool. The pools are " + registry.byName().keySet());
        }
        return change(settings, given -> {
            PoolProperties properties = PoolProperties.of(given);
            pool.reconfigure(builder -> PoolSettings.apply(properties, builder));
            log(pool.config().toString());
            return PoolReport.of(pool);
        });
    }

    /**
     * Steers a group. The settings that are given change all or none, and are written as in {@link GroupProperties}.
     *
     * @param part must be the word "groups"
     * @param paused true to hold back the start of its tasks, false to let them start again
     * @param cancelWaiting true to cancel the tasks that wait to start
     * @return the group's report after the change, or a reply of 400 that says why there was none
     */
    @WriteOperation
    public Object steer(
            @Selector String name,
            @Selector String part,
            @Selector String group,
            @Nullable String limit,
            @Nullable String adaptiveLimit,
            @Nullable String limitPerTenant,
            @Nullable String rate,
            @Nullable String weight,
            @Nullable String queueCapacity,
            @Nullable String whenFull,
            @Nullable String blockTimeout,
            @Nullable String paused,
            @Nullable String cancelWaiting) {
        Map<String, String> settings = new HashMap<>();
        settings.put("limit", limit);
        settings.put("adaptiveLimit", adaptiveLimit);
        settings.put("limitPerTenant", limitPerTenant);
        settings.put("rate", rate);
        settings.put("weight", weight);
        settings.put("queueCapacity", queueCapacity);
        settings.put("whenFull", whenFull);
        settings.put("blockTimeout", blockTimeout);
        settings.put("paused", paused);
        settings.put("cancelWaiting", cancelWaiting);
        TaskPool pool = part.equals(GROUPS) ? registry.find(name) : null;
        if (pool == null) {
            return refusal("The path is {pool}/groups/{group}, and the pools are "
                    + registry.byName().keySet());
        }
        return DeclaredGroups.find(pool, group)
                .map(found -> change(settings, given -> apply(given, pool, found)))
                .orElseGet(() -> refusal("There is no such group. The groups are "
                        + pool.groups().stream().map(TaskGroup::name).toList()));
    }

    private static Map<String, Object> apply(Map<String, String> given, TaskPool pool, TaskGroup group) {
        GroupProperties properties = GroupProperties.of(given);
        Binder flags = new Binder(new MapConfigurationPropertySource(given));
        BindResult<Boolean> paused = flags.bind("paused", Boolean.class);
        boolean cancel = flags.bind("cancel-waiting", Boolean.class).orElseGet(() -> false);
        group.reconfigure(builder -> GroupSettings.apply(pool.config(), properties, builder));
        // In this order, so that no task starts which was to be cancelled.
        if (paused.isBound() && paused.get()) {
            group.pause();
        }
        int cancelled = cancel ? group.cancelWaiting() : 0;
        if (paused.isBound() && !paused.get()) {
            group.resume();
        }
        log(group + ", " + group.config() + (cancel ? ", " + cancelled + " tasks cancelled" : ""));
        Map<String, Object> report = GroupReport.of(group);
        if (cancel) {
            report.put("cancelled", cancelled);
        }
        return report;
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

    private static Object change(Map<String, String> settings, Function<Map<String, String>, Object> change) {
        String known = String.join(", ", new TreeMap<>(settings).keySet());
        settings.values().removeIf(value -> value == null || value.isBlank());
        if (settings.isEmpty()) {
            return refusal("No setting was given. The settings are " + known);
        }
        try {
            return change.apply(settings);
        } catch (BindException unreadable) {
            return refusal(unreadable.getName() + ": "
                    + NestedExceptionUtils.getMostSpecificCause(unreadable).getMessage());
        } catch (InvalidConfigurationPropertyValueException invalid) {
            return refusal(String.valueOf(invalid.getMessage()));
        }
    }

    private static void log(String change) {
        LogFactory.getLog(MillraceEndpoint.class)
                .info("Changed through the actuator: " + change.replaceAll("\\p{Cc}", " "));
    }

    private static WebEndpointResponse<Map<String, String>> refusal(String reason) {
        LogFactory.getLog(MillraceEndpoint.class)
                .warn("Refused a change through the actuator: " + reason.replaceAll("\\p{Cc}", " "));
        return error(reason, WebEndpointResponse.STATUS_BAD_REQUEST);
    }
}
