package io.millrace.bench.rows;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Workloads that each have a limit: groups of one Millrace pool, or for a peer, a fixed pool for each. */
final class Bulkheads implements AutoCloseable {
    private final List<ExecutorService> pools = new ArrayList<>();
    private final @Nullable TaskPool shared;

    Bulkheads(Contender contender) {
        shared = contender.isMillrace() ? Pools.millrace(contender).build() : null;
        if (shared != null) {
            pools.add(shared);
        }
    }

    Executor add(String name, int limit) {
        if (shared != null) {
            return shared.group(name, group -> group.limit(limit));
        }
        ExecutorService own = Executors.newFixedThreadPool(limit);
        pools.add(own);
        return own;
    }

    /** A group that runs one task a core, or a peer's way to do that. Stopping it stops its pool. */
    static ExecutorService oneTaskACore(Contender contender) {
        if (!contender.isMillrace()) {
            return Pools.start(contender);
        }
        TaskPool pool = Pools.millrace(contender).build();
        return new PlainService(oneTaskACore(pool), () -> Pools.stop(pool));
    }

    static TaskGroup oneTaskACore(TaskPool pool) {
        return pool.group("limited", group -> group.limit(Pools.CORES));
    }

    @Override
    public void close() {
        pools.forEach(Pools::stop);
    }
}
