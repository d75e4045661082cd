package io.millrace.micrometer;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.millrace.TaskPool;
import java.util.IdentityHashMap;
import java.util.Objects;

/**
 * Publishes a pool's meters: the {@code executor.*} set of Micrometer's own {@code ExecutorServiceMetrics}, so that
 * dashboards made for the JDK's pools keep working, and more under {@code millrace.*}.
 *
 * <pre>{@code
 * new TaskPoolMetrics(pool).bindTo(registry);
 * }</pre>
 *
 * <p>The pool is not wrapped, so tasks are measured however they are submitted. Every meter has the tag {@code name}.
 * If the registry already has an executor of that name, this one becomes {@code name-2}, and so on. The meters are
 * removed when the pool terminates. Each group has meters under {@code millrace.group.*}, with the tag {@code group}.
 */
public final class TaskPoolMetrics implements MeterBinder, AutoCloseable {
    /** Choosing a free name and taking it are one step. */
    private static final Object NAMING = new Object();

    private final TaskPool pool;
    private final String name;
    private final Tags tags;
    private final IdentityHashMap<MeterRegistry, Binding> bindings = new IdentityHashMap<>();

    /**
     * Publishes under the pool's own name.
     *
     * @param pool the pool
     */
    public TaskPoolMetrics(TaskPool pool) {
        this(pool, pool.config().name(), Tags.empty());
    }

    /**
     * Publishes under another name, or with more tags.
     *
     * @param pool the pool
     * @param name the value of the tag {@code name}
     * @param tags added to every meter
     */
    public TaskPoolMetrics(TaskPool pool, String name, Iterable<Tag> tags) {
        this.pool = Objects.requireNonNull(pool, "pool");
        this.name = Objects.requireNonNull(name, "name");
        this.tags = Tags.of(tags);
    }

    /** Registers the meters, unless this object has already done so in that registry. */
    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        synchronized (NAMING) {
            bindings.computeIfAbsent(registry, unused -> Binding.start(pool, registry, freeTags(registry)));
        }
    }

    private Tags freeTags(MeterRegistry registry) {
        Tags candidate = tags.and("name", name);
        for (int serial = 2; registry.find("executor.active").tags(candidate).meter() != null; serial++) {
            candidate = tags.and("name", name + "-" + serial);
        }
        return candidate;
    }

    /** Removes the meters from every registry, and stops timing tasks. The pool is left running. */
    @Override
    public synchronized void close() {
        bindings.values().forEach(Binding::close);
        bindings.clear();
    }
}
