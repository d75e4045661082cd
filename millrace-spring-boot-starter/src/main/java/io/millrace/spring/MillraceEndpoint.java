package io.millrace.spring;

import io.millrace.TaskPool;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;

/** The actuator endpoint {@code millrace}: each pool's settings, stats and findings. */
@Endpoint(id = "millrace", defaultAccess = Access.READ_ONLY)
class MillraceEndpoint {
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
}
