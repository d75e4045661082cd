package io.millrace.spring;

import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;

/** Builds the pools that the properties declare, and keeps them in step with the environment. */
final class Pools {
    /** Less than Tomcat's 8,192 connections, so that overload meets a 503 before it meets a full accept queue. */
    private static final int SERVER_QUEUE_CAPACITY = 4_096;

    private static final Log LOG = LogFactory.getLog(Pools.class);

    /** {@code base} holds the defaults and what customizers set: all that a refresh lays the properties over. */
    private record Built(TaskPool pool, PoolConfig base, PoolProperties applied) {}

    private final MillraceProperties atStart;
    private final TaskContext context;
    private final ObjectProvider<TaskPoolCustomizer> customizers;
    private final Map<String, Built> built = new ConcurrentHashMap<>();

    Pools(MillraceProperties atStart, TaskContext context, ObjectProvider<TaskPoolCustomizer> customizers) {
        this.atStart = atStart;
        this.context = context;
        this.customizers = customizers;
    }

    /** The factory method of each pool's bean. */
    TaskPool build(String name) {
        PoolBuilder builder = TaskPool.builder(name);
        if (atStart.isServerPool(name)) {
            // As the servers' own pools do: a request should not wait until blocked workers are noticed.
            builder.sizing(Sizing.eager()).queueCapacity(SERVER_QUEUE_CAPACITY);
        } else {
            context.decorators().forEach(decorator -> builder.propagate(decorator::decorate));
        }
        customizers.orderedStream().forEach(customizer -> customizer.customize(name, builder));
        PoolConfig base = builder.toConfig();
        PoolProperties properties = atStart.pool(name);
        PoolSettings.applyFixed(properties, builder);
        TaskPool pool = PoolSettings.apply(properties, builder).build();
        built.put(name, new Built(pool, base, properties));
        return pool;
    }

    MillraceProperties properties() {
        return atStart;
    }

    List<TaskPool> all() {
        return built.values().stream().map(Built::pool).toList();
    }

    boolean servesRequests(TaskPool pool) {
        return atStart.isServerPool(pool.config().name());
    }

    /** Applies the environment's current settings to every pool whose settings have changed, or to none. */
    synchronized void refresh(Environment environment) {
        MillraceProperties latest;
        Map<String, PoolConfig> changes;
        try {
            latest = PropertyReader.read(environment);
            changes = plan(latest);
        } catch (RuntimeException invalid) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(invalid);
            String detail = cause.equals(invalid) ? "" : ": " + cause.getMessage();
            LOG.error("No pool was changed by the refresh. " + invalid.getMessage() + detail);
            return;
        }
        changes.forEach((name, config) -> {
            Built old = Objects.requireNonNull(built.get(name));
            old.pool().reconfigure(builder -> PoolSettings.copy(config, builder));
            built.put(name, new Built(old.pool(), old.base(), latest.pool(name)));
            LOG.info("Refreshed " + old.pool().config());
        });
        warnOfWhatNeedsARestart(latest);
    }

    private Map<String, PoolConfig> plan(MillraceProperties latest) {
        Map<String, PoolConfig> changes = new LinkedHashMap<>();
        built.forEach((name, old) -> {
            PoolProperties next = latest.pool(name);
            if (!next.equals(old.applied()) && !isWithdrawn(name, latest)) {
                requireSame(name, "daemon", old.applied().daemon(), next.daemon());
                requireSame(name, "virtual-threads", old.applied().virtualThreads(), next.virtualThreads());
                changes.put(
                        name, PoolSettings.apply(next, old.base().toBuilder()).toConfig());
            }
        });
        return changes;
    }

    private static boolean isWithdrawn(String name, MillraceProperties latest) {
        return !latest.pools().containsKey(name) && !name.equals(MillraceProperties.DEFAULT_POOL);
    }

    private static void requireSame(String pool, String setting, @Nullable Boolean before, @Nullable Boolean after) {
        if (Boolean.TRUE.equals(before) != Boolean.TRUE.equals(after)) {
            throw PoolSettings.invalid(pool, setting, after, "it is fixed at start-up");
        }
    }

    private void warnOfWhatNeedsARestart(MillraceProperties latest) {
        for (String name : latest.pools().keySet()) {
            if (!built.containsKey(name)) {
                LOG.warn(MillraceProperties.POOLS + "." + name + " is a new pool, which needs a restart");
            }
        }
        for (String name : built.keySet()) {
            if (isWithdrawn(name, latest)) {
                LOG.warn(MillraceProperties.POOLS + "." + name + " is gone; the pool stays as it is until a restart");
            }
        }
        if (!latest.server().equals(atStart.server())
                || latest.propagateContext() != atStart.propagateContext()
                || !Objects.equals(latest.shutdownGrace(), atStart.shutdownGrace())) {
            LOG.warn("A change to millrace.server.pool, propagate-context or shutdown-grace needs a restart");
        }
    }
}
