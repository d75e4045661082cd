package io.millrace.internal.control;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.OutboxTurns;
import io.millrace.internal.worker.Picker;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps tasks from starving. At each of the supervisor's ticks it finds what has waited long, and {@link Picker} acts.
 */
public final class Fairness {
    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final Keys keys;
    private final WorkerSamples samples;
    private final OutboxTurns turns;
    private final StrandedChildren stranded;
    private int ticks;
    private boolean agedWithWorker;

    /** Whether a worker that could take the pool's own tasks has ended one since the last tick. */
    private boolean sizedWorkerMoved;

    public Fairness(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Keys keys,
            WorkerSamples samples) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;

        this.keys = keys;
        this.samples = samples;

        turns = new OutboxTurns(queues);
        stranded = new StrandedChildren(context.runState, workers, queues, idle);
    }

    /** Returns how many tasks have finished since the last tick. */
    long tick(long now) {
        long aging = context.settings().agingNanos;
        long finished = checkDeques(now, aging);
        queues.local.markAges(now);
        boolean aged = false;
        for (LevelQueue level : queues.all) {
            level.age(now, aging, level == queues.normal && agedWithWorker);
            if (level.waiters.any()) {
                keys.setAsideStuck(level);
            }
            // Nothing is above HIGH, and NORMAL needs no help while HIGH is not in use.
            boolean outranked =
                    level == queues.low || (level == queues.normal && queues.alerts.has(Alerts.HIGH_IN_USE));
            aged |= outranked && queues.hasAgedTask(level);
        }
        queues.alerts.set(Alerts.AGED, aged);
        turns.tick(now, aging);
        stranded.tick(now, sizedWorkerMoved);
        return finished;
    }

    private long checkDeques(long now, long aging) {
        Worker[] all = workers.all();
        Worker stalled = null;
        boolean aged = false;
        long finished = 0;
        sizedWorkerMoved = false;
        ticks = (ticks + 1) & Integer.MAX_VALUE;
        for (int i = 0; i < all.length; i++) {
            Worker worker = all[(ticks % all.length + i) % all.length];
            boolean progress = noteProgress(worker, now);
            WorkerSample sample = samples.of(worker);
            finished += sample.finishedLately;
            sizedWorkerMoved |= sample.finishedLately > 0 && worker.state != Worker.PARKED && !worker.isOutsideSizing();
            worker.stall.tick(now);
            boolean empty = !worker.hasLocalTasks();
            long top = worker.deque.topIndex() + worker.batch.tasks.topIndex();
            if (empty || top != sample.dequeTop) {
                sample.dequeTop = top;
                sample.dequeMovedAt = now;
            }
            if (empty) {
                sample.overdueAt = now;
                if (worker.keyBatch != null) {
                    worker.picker.nudge(Picker.NUDGE_TURN);
                }
                continue;
            }
            aged |= now - sample.dequeMovedAt >= aging;
            boolean overdue = now - sample.overdueAt >= Math.min(aging, 100 * Supervisor.TICK_NANOS);
            if (overdue) {
                sample.overdueAt = now;
            }
            worker.picker.nudge(overdue ? Picker.NUDGE_OVERDUE : Picker.NUDGE_TURN);
            if (!progress && stalled == null) {
                stalled = worker;
            }
        }
        publish(stalled, aged);
        return finished;
    }

    private boolean noteProgress(Worker worker, long now) {
        WorkerSample sample = samples.of(worker);
        long finished = worker.picker.finished();
        if (!sample.seen) {
            sample.dequeMovedAt = now;
            sample.overdueAt = now;
        }
        boolean progress = !sample.seen || finished != sample.finished;
        sample.finishedLately = finished - sample.finished;
        sample.finished = finished;
        sample.seen = true;

        return progress;
    }

    private void publish(@Nullable Worker stalled, boolean agedLocally) {
        queues.setStalledOwner(stalled);
        agedWithWorker = agedLocally;
    }

    /** Forgets all observations, which go stale while the supervisor sleeps. */
    void reset() {
        publish(null, false);
        turns.reset();
        stranded.reset();
        queues.alerts.set(Alerts.AGED, false);
        for (Worker worker : workers.all()) {
            samples.of(worker).seen = false;
        }
    }
}
