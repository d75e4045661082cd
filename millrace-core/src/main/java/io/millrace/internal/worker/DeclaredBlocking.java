package io.millrace.internal.worker;

import io.millrace.Blocking;
import io.millrace.internal.events.PoolContext;

/**
 * Managed blocking, as begun by {@code TaskPool.blocking()}. Until it is closed, another worker may replace this one.
 */
public final class DeclaredBlocking implements Blocking {
    private final Worker worker;
    private boolean closed;

    private DeclaredBlocking(Worker worker) {
        this.worker = worker;
    }

    public static Blocking begin(PoolContext pool) {
        Worker worker = Worker.current(pool);
        if (worker == null) {
            return () -> {};
        }
        worker.beginOutsideWait();
        return new DeclaredBlocking(worker);
    }

    @Override
    public void close() {
        if (Thread.currentThread() != worker.thread) {
            throw new IllegalStateException("blocking() must be closed by the thread that began it");
        }
        if (!closed) {
            closed = true;
            worker.endBlocking();
        }
    }
}
