package io.millrace.bench.rows;

import java.util.concurrent.ExecutorService;

/** A workload on an {@link ExecutorService}, which it stops when it is closed. */
abstract class PoolWorkload<P extends ExecutorService> implements Workload {
    final P pool;

    PoolWorkload(P pool) {
        this.pool = pool;
    }

    @Override
    public final void close() {
        Pools.stop(pool);
    }
}
