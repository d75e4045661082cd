package io.millrace.spring;

import io.millrace.ListedTask;
import io.millrace.TaskPool;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** The actuator endpoint {@code millrace}: each pool's settings, stats, groups, findings and tasks. */
@Endpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
class MillraceEndpoint {
    static final String TASKS = "tasks";

    static final String GROUPS = "groups";
    private static final int TASKS_LISTED = 100;

    final PoolRegistry registry;

    MillraceEndpoint(PoolRegistry registry) {
        this.registry = registry;
    }

    /** {@return a report of every pool bean, by the pool's name, under the key {@code pools}} */
    @ReadOperation
    public Map<String, Object> pools() {
        Map<String, Object> reports = new TreeMap<>();
        registry.byName().forEach((name, pool) -> reports.put(name, PoolReport.of(pool)));
        return Map.of("pools", reports);
    }

    /**
     * Reports on one pool.
     *
     * @param name the name of the pool, or the name on its meters
     * @return its report, or null if there is no such pool
     */
    @ReadOperation
    @Nullable
    public Map<String, Object> pool(@Selector String name) {
        TaskPool pool = registry.find(name);
        return pool == null ? null : PoolReport.of(pool);
    }

    /**
     * Lists a pool's running tasks, its longest-waiting ones and its timers.
     *
     * @param part must be {@code tasks}; the actuator's paths consist of selectors alone
     * @param limit the most of each; 100 by default
     * @return the list under the key {@code tasks}, a reply of 400 for a bad limit, or null if there is no such pool
     */
    @ReadOperation
    @Nullable
    @SuppressWarnings("deprecation") // Boot 3.5 does not take JSpecify's Nullable to mean an optional parameter.
    public Object tasks(
            @Selector String name, @Selector String part, @org.springframework.lang.Nullable Integer limit) {
        TaskPool pool = part.equals(TASKS) ? registry.find(name) : null;
        if (pool == null) {
            return null;
        }
        try {
            List<ListedTask> tasks = pool.listTasks(limit == null ? TASKS_LISTED : limit);
            return Map.of(TASKS, tasks.stream().map(PoolReport::task).toList());
        } catch (IllegalArgumentException badLimit) {
            return error(String.valueOf(badLimit.getMessage()), WebEndpointResponse.STATUS_BAD_REQUEST);
        }
    }

    /**
     * Reports on one group.
     *
     * @param part must be the word "groups"
     * @return its report, or null if there is no such pool or group
     */
    @ReadOperation
    @Nullable
    public Map<String, Object> group(@Selector String name, @Selector String part, @Selector String group) {
        TaskPool pool = part.equals(GROUPS) ? registry.find(name) : null;
        return pool == null
                ? null
                : DeclaredGroups.find(pool, group).map(GroupReport::of).orElse(null);
    }

    /** Not an exception, whose reason Boot would leave out of the reply. */
    static WebEndpointResponse<Map<String, String>> error(String reason, int status) {
        return new WebEndpointResponse<>(Map.of("error", reason), status);
    }
}
