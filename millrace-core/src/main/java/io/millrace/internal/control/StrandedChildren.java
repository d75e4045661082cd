package io.millrace.internal.control;

import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.RunState;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.Outbox;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps tasks that wait for their subtasks (parents) from filling the pool. Only the supervisor calls it. Parents that
 * started together can all be waiting before any child has a thread. If they wait on something of their own, such as a
 * latch or {@code allOf}, the pool is not told, and cannot have them run their children.
 *
 * <p>So when nothing finishes, and a waiting worker's tasks are queued, one more worker is added for those tasks alone,
 * whatever the sizing says. It may pass the default maximum, but never one that the user chose. Each further one needs
 * a longer standstill, since the pool may only be waiting for something slow.
 */
final class StrandedChildren {
    /** When every worker is parked, no thread of the pool is doing anything that could wake another. */
    private static final long ALL_PARKED_NANOS = 10_000_000;

    private static final long STANDSTILL_NANOS = 1_000_000_000;

    private final RunState runState;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private boolean stalled;
    private long stalledSince;

    StrandedChildren(RunState runState, WorkerSet workers, RunQueues queues, IdleWorkers idle) {
        this.runState = runState;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
    }

    void tick(long now, boolean anyFinished) {
        Outbox stranded = anyFinished || runState.isPaused() ? null : queues.outboxes.deepest(outbox -> true);
        if (stranded == null || !stalled) {
            stalled = stranded != null;
            stalledSince = now;
        } else if (now - stalledSince >= stallLimitNanos()) {
            stalled = false;
            Worker rescuer = idle.reserveRescuer();
            if (rescuer != null) {
                rescuer.deliverAsRescuer(stranded);
            }
        }
    }

    private long stallLimitNanos() {
        boolean parents = false;
        boolean allParked = true;
        int rescuers = 0;
        for (Worker worker : workers.all()) {
            Thread thread = worker.thread;
            if (worker.state == Worker.PARKED || (worker.isOutsideSizing() && !worker.isWaitingParent())) {
                continue;
            }
            if (!worker.holdsTask() || thread == null) {
                return LiveSettings.FOREVER;
            }
            parents = parents
                    || worker.isWaitingParent()
                    || !worker.otherPools.awaited().isEmpty();
            // A sleep has no blocker, and ends by itself.
            allParked &= thread.getState() == Thread.State.WAITING
                    || LockSupport.getBlocker(thread) != null
                    || worker.longLived;
            rescuers += worker.picker.isRescuing() ? 1 : 0;
        }
        return parents ? (1 + rescuers) * (allParked ? ALL_PARKED_NANOS : STANDSTILL_NANOS) : LiveSettings.FOREVER;
    }

    void reset() {
        stalled = false;
    }
}
