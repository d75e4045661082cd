package io.millrace.internal.engine;

import io.millrace.Blocking;

/** A worker's declared stretch of blocking, during which another may take its place. */
final class DeclaredBlocking implements Blocking {
    private final Worker worker;
    private boolean closed;

    private DeclaredBlocking(Worker worker) {
        this.worker = worker;
    }

    static Blocking begin(PoolContext pool) {
        Worker worker = Worker.current(pool);
        if (worker == null) {
            return () -> {};
        }
        worker.beginBlocking();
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
