package io.millrace.internal.engine;

import io.millrace.Blocking;

/** A worker's declared stretch of blocking, during which another may take its place. */
final class DeclaredBlocking implements Blocking {
    private final Worker worker;
    private boolean closed;

    private DeclaredBlocking(Worker worker) {
        this.worker = worker;
    }

    static Blocking begin(Engine engine) {
        Worker worker = Worker.current(engine);
        if (worker == null) {
            return () -> {};
        }
        engine.idle.beginWait(worker);
        return new DeclaredBlocking(worker);
    }

    @Override
    public void close() {
        if (Thread.currentThread() != worker.thread) {
            throw new IllegalStateException("blocking() must be closed by the thread that began it");
        }
        if (!closed) {
            closed = true;
            worker.engine.idle.endWait(worker);
        }
    }
}
