package io.millrace.internal.engine;

import org.jspecify.annotations.Nullable;

/** The supervisor's part in keeping tasks from starving. It finds what has waited long, and {@link Picker} acts. */
final class Fairness {
    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Keys keys;
    private final Sightings sightings;
    private final OutboxTurns turns;
    private final StrandedChildren stranded;
    private int ticks;
    private boolean agedWithWorker;

    Fairness(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Keys keys,
            Sightings sightings) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.keys = keys;
        this.sightings = sightings;

        turns = new OutboxTurns(queues);
        stranded = new StrandedChildren(context.runState, workers, queues, idle);
    }

    /** Returns how many tasks have finished since the last tick. */
    long tick(long now) {
        long aging = context.settings().agingNanos;
        long finished = watchDeques(now, aging);
        queues.local.markAges(now);
        boolean aged = false;
        for (Backlog backlog : queues.all) {
            backlog.age(now, aging, backlog == queues.normal && agedWithWorker);
            if (backlog.waiters.any()) {
                keys.setAsideStuck(backlog);
            }
            // Nothing is above HIGH, and NORMAL needs no help while HIGH is not in use.
            boolean outranked =
                    backlog == queues.low || (backlog == queues.normal && queues.alerts.has(Alerts.HIGH_IN_USE));
            aged |= outranked && backlog.hasAgedTask();
        }
        queues.alerts.set(Alerts.AGED, aged);
        turns.tick(now, aging);
        stranded.tick(now, finished > 0);
        return finished;
    }

    private long watchDeques(long now, long aging) {
        Worker[] all = workers.all();
        Worker neglected = null;
        boolean aged = false;
        long finished = 0;
        ticks = (ticks + 1) & Integer.MAX_VALUE;
        for (int i = 0; i < all.length; i++) {
            Worker worker = all[(ticks % all.length + i) % all.length];
            boolean progress = noteProgress(worker, now);
            Sighting sighting = sightings.of(worker);
            finished += sighting.finishedLately;
            worker.stall.tick(now);
            boolean empty = !worker.hasLocalTasks();
            long top = worker.deque.topIndex() + worker.batch.tasks.topIndex();
            if (empty || top != sighting.dequeTop) {
                sighting.dequeTop = top;
                sighting.dequeMovedAt = now;
            }
            if (empty) {
                sighting.overdueAt = now;
                if (worker.followers != null) {
                    worker.picker.nudge(Picker.NUDGE_TURN);
                }
                continue;
            }
            aged |= now - sighting.dequeMovedAt >= aging;
            boolean overdue = now - sighting.overdueAt >= Math.min(aging, 100 * Supervisor.TICK_NANOS);
            if (overdue) {
                sighting.overdueAt = now;
            }
            worker.picker.nudge(overdue ? Picker.NUDGE_OVERDUE : Picker.NUDGE_TURN);
            if (!progress && neglected == null) {
                neglected = worker;
            }
        }
        publish(neglected, aged);
        return finished;
    }

    private boolean noteProgress(Worker worker, long now) {
        Sighting sighting = sightings.of(worker);
        long finished = worker.picker.finished();
        if (!sighting.seen) {
            sighting.dequeMovedAt = now;
            sighting.overdueAt = now;
        }
        boolean progress = !sighting.seen || finished != sighting.finished;
        sighting.finishedLately = finished - sighting.finished;
        sighting.finished = finished;
        sighting.seen = true;
        if (progress || !worker.holdsTask()) {
            sighting.progressAt = now;
        }
        return progress;
    }

    private void publish(@Nullable Worker neglected, boolean agedLocally) {
        queues.setNeglected(neglected);
        agedWithWorker = agedLocally;
    }

    /** What was seen before a sleep says nothing about after it. */
    void rest() {
        publish(null, false);
        turns.rest();
        stranded.rest();
        queues.alerts.set(Alerts.AGED, false);
        for (Worker worker : workers.all()) {
            sightings.of(worker).seen = false;
        }
    }
}
