package io.millrace.bench;

import io.millrace.bench.rows.Contender;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What one JVM measures.
 *
 * @param pool the pool
 * @param core classes that take the place of millrace-core's, if any
 */
record Entrant(Contender pool, @Nullable Path core) {
    Entrant(Contender pool) {
        this(pool, null);
    }

    @Override
    public String toString() {
        return core == null ? pool.toString() : pool + " from " + core;
    }
}
