package io.millrace.internal.worker;

import io.millrace.Blocking;
import io.millrace.internal.events.PoolContext;
import java.util.function.Predicate;

/**
 * Takes a busy worker out of the count of active ones, so that another may replace it: while its task is in a declared wait
 * (managed blocking), or while it serves a group that has threads of its own.
 */
public final class DeclaredWaits {
    private final IdleWorkers idle;
    private final WorkerQuota quota;
    private final WorkerSet workers;

    DeclaredWaits(IdleWorkers idle, WorkerQuota quota, WorkerSet workers) {
        this.idle = idle;
        this.quota = quota;
        this.workers = workers;
    }

    /** The current thread's worker is about to block, and another may take its place. Calls nest. */
    public void begin(Worker worker) {
        worker.waitDepth++;
        if (!worker.inDeclaredWait) {
            setInDeclaredWait(worker, true);
            idle.offerPlace();
        }
    }

    /**
     * Like {@link #begin}, for a wait that this pool's other workers are not known to end. If the worker is not
     * replaced here, the sizing sees it as blocked and decides, with its guards against lines and shortages.
     */
    void beginOutside(Worker worker) {
        if (worker.waitDepth++ > 0) {
            return;
        }
        worker.waitsOutside = true;
        synchronized (idle.lock) {
            if (!quota.mayReplaceUnchecked()) {
                return;
            }
            setInDeclaredWait(worker, true);
        }
        idle.offerPlace();
    }

    void end(Worker worker) {
        if (worker.waitDepth > 0 && --worker.waitDepth == 0) {
            worker.waitsOutside = false;
            if (worker.inDeclaredWait) {
                setInDeclaredWait(worker, false);
            }
        }
    }

    private void setInDeclaredWait(Worker worker, boolean waiting) {
        synchronized (idle.lock) {
            if (worker.inDeclaredWait != (waiting || worker.outsideSizing)) {
                worker.inDeclaredWait = waiting;
                quota.active += waiting ? -1 : 1;
                quota.inDeclaredWait += waiting ? 1 : -1;
            }
            idle.refresh();
        }
    }

    /** For a worker that begins or ends a turn in a group which has threads of its own. */
    public void setOutsideSizing(Worker worker, boolean outside) {
        synchronized (idle.lock) {
            if (worker.outsideSizing != outside) {
                worker.outsideSizing = outside;
                workers.countOutsideSizing(outside ? 1 : -1);
                setInDeclaredWait(worker, outside);
            }
        }
    }

    /**
     * Takes a busy worker, and its part of the target, out of the sizing. This sets the flag and then tests whether the
     * worker is still in its turn; the worker ends that and then reads the flag. So one of them sees the other.
     */
    public void takeOutOfSizing(Worker worker, Predicate<Worker> isInTurn) {
        synchronized (idle.lock) {
            if (!worker.outsideSizing) {
                worker.outsideSizing = true;
                worker.outsideSizing = isInTurn.test(worker);
                if (worker.outsideSizing) {
                    workers.countOutsideSizing(1);
                    quota.lapseTo(quota.target() - (worker.inDeclaredWait ? 0 : 1));
                    setInDeclaredWait(worker, true);
                }
            }
        }
    }

    /** For {@code TaskPool.blocking()}. */
    public static Blocking beginOnCurrentThread(PoolContext pool) {
        Worker worker = Worker.current(pool);
        if (worker == null) {
            return () -> {};
        }
        worker.beginOutsideWait();
        return new Open(worker);
    }

    private static final class Open implements Blocking {
        private final Worker worker;
        private boolean closed;

        Open(Worker worker) {
            this.worker = worker;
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
}
