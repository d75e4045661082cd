package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.support.Log;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Starts workers' threads. That runs the user's thread factory, so callers must not hold a lock. */
public final class WorkerStarter {
    private final PoolContext context;
    private final WorkerSet workers;
    private final IdleWorkers idle;
    private final Wakeups wakeups;

    WorkerStarter(PoolContext context, WorkerSet workers, IdleWorkers idle, Wakeups wakeups) {
        this.context = context;
        this.workers = workers;
        this.idle = idle;
        this.wakeups = wakeups;
    }

    /** Returns what went wrong, or null. */
    @Nullable
    Throwable start(Worker worker) {
        try {
            context.threads.startWorker(worker, worker::newThread);
        } catch (Throwable failure) {
            if (!idle.abandonStart(worker)) {
                return null;
            }
            if (workers.failedOnlyOnce()) {
                Log.write(
                        Level.WARNING, context.name, "could not start a worker, and will try again as needed", failure);
            }
            wakeups.supervise();
            idle.signalIfWorkWaits();
            context.runState.advance();
            return failure;
        }
        idle.confirmStart(worker);
        return null;
    }

    /** Starts workers up to the minimum, and stops at the first failure. */
    public void startMinimum(Resize.Reason reason) {
        while (workers.count() < context.settings().minThreads && !context.runState.isStopped()) {
            if (idle.startIfFewerThan(context.settings().minThreads, reason) != null) {
                return;
            }
        }
    }

    /** Like {@link #startMinimum}, unless a start has only just failed. */
    public void retryMinimum() {
        if (workers.mayStart(context.settings().minThreads)) {
            startMinimum(Resize.Reason.MINIMUM);
        }
    }

    /** Ensures that the pool has a worker. Returns the failure if it cannot, or else null. */
    public @Nullable Throwable ensureOne() {
        long startsBefore = workers.starts();
        // A worker that has started will do even if it has retired again: queueing the task then starts another.
        for (int round = 0; workers.live() == 0 && workers.starts() == startsBefore && !isStartingOne(); round++) {
            Throwable failure = idle.startIfFewerThan(1, Resize.Reason.DEMAND);
            if (failure != null || context.runState.isStopped()) {
                return workers.live() == 0 ? failure : null;
            }
            Spin.await(round);
        }
        return null;
    }

    /** A thread factory that submits to its own pool must not wait for itself. */
    private boolean isStartingOne() {
        for (Worker worker : workers.all()) {
            if (worker.starter == Thread.currentThread()) {
                return true;
            }
        }
        return false;
    }
}
