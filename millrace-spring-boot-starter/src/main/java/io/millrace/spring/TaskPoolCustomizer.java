package io.millrace.spring;

import io.millrace.PoolBuilder;

/** A bean that sets what properties cannot, such as listeners, on each pool that the starter builds. */
@FunctionalInterface
public interface TaskPoolCustomizer {
    /**
     * Edits a pool's settings before it is built. Its properties are applied afterwards, and so win.
     *
     * @param name the name of the pool
     * @param builder its settings
     */
    void customize(String name, PoolBuilder builder);
}
