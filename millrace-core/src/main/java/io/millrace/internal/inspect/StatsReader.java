package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Reads a pool's stats. Nothing counts acceptances as such: a task is counted by the lane or the deque that it enters,
 * and until then by the timer or the key that holds it. The holders are read last, so a task on its way from one to a
 * queue can be missed but not counted twice, and the highest figure seen is the nearest to the truth.
 */
public final class StatsReader {
    private final Counters counters;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Timers timers;
    private final TaskStore stores;
    private final WorkerSet workerSet;
    private final ActivityProbe probe = new ActivityProbe();
    private long accepted;

    public StatsReader(
            Counters counters,
            WorkerSet workerSet,
            RunQueues queues,
            IdleWorkers idle,
            Timers timers,
            TaskStore stores) {
        this.counters = counters;
        this.workerSet = workerSet;
        this.queues = queues;
        this.idle = idle;
        this.timers = timers;
        this.stores = stores;
    }

    public PoolStats read() {
        return read(activities());
    }

    /** What each busy worker is doing. */
    Map<Worker, Activity> activities() {
        return probe.read(workerSet.all());
    }

    synchronized PoolStats read(Map<Worker, Activity> activities) {
        long cancelledTimers = timers.cancelledTasks();
        WorkerSet.Totals workers = idle.totals();
        // Before the acceptances, so that no more tasks are seen to end than were accepted.
        long[] ended = Stream.of(Outcome.values()).mapToLong(counters::get).toArray();
        long seen = workers.tasks().pushed() + cancelledTimers + counters.acceptedUnqueued.sum();
        for (LevelQueue level : queues.all) {
            seen += level.countPassing();
        }
        for (LevelQueue level : queues.all) {
            seen += level.lane.heldCount();
        }
        int pendingTimers = timers.pendingTasks();
        accepted = Math.max(accepted, seen + pendingTimers - counters.requeued.sum());
        long now = System.nanoTime();
        long oldest = Stream.of(Priority.values())
                .mapToLong(priority -> stores.oldestWaitNanos(priority, now))
                .max()
                .orElseThrow();
        return new Stats(
                workers.live(),
                workers.busy(),
                (int) Math.min(
                        workers.busy(),
                        activities.values().stream().filter(Activity::isBlocked).count()),
                workers.peak(),
                Stream.of(Priority.values()).map(stores::countQueued).toList(),
                Duration.ofNanos(oldest),
                pendingTimers,
                counters.refusals(),
                accepted,
                ended[Outcome.COMPLETED.ordinal()] + workers.tasks().completed(),
                ended[Outcome.FAILED.ordinal()],
                ended[Outcome.CANCELLED.ordinal()] + cancelledTimers,
                ended[Outcome.EXPIRED.ordinal()],
                ended[Outcome.SHED.ordinal()],
                ended[Outcome.DROPPED.ordinal()],
                ended[Outcome.HANDED_BACK.ordinal()],
                counters.ranInCaller.sum(),
                workers.tasks().steals(),
                workers.starts(),
                workers.startFailures());
    }
}
