package io.millrace.internal.engine;

import io.millrace.PoolStats;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * Reads a pool's stats. Nothing counts acceptances as such: a task is counted by the lane or the deque that it enters,
 * and until then by the timer or the key that holds it. The holders are read last, so a task on its way from one to a
 * queue can be missed but not counted twice, and the highest figure seen is the nearest to the truth.
 */
final class StatsReader {
    private final PoolContext context;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Timers timers;
    private long accepted;

    StatsReader(PoolContext context, RunQueues queues, IdleWorkers idle, Timers timers) {
        this.context = context;
        this.queues = queues;
        this.idle = idle;
        this.timers = timers;
    }

    synchronized PoolStats read() {
        Counters counters = context.counters;
        long cancelledTimers = timers.cancelledTasks();
        WorkerSet.Totals totals = idle.totals();
        Tally total = totals.tasks();
        Stats.Threads threads = new Stats.Threads(totals.live(), totals.busy(), totals.blocked(), totals.peak());
        Stats.Outcomes outcomes = new Stats.Outcomes(
                total.completed() + counters.get(Outcome.COMPLETED),
                counters.get(Outcome.FAILED),
                counters.get(Outcome.CANCELLED) + cancelledTimers,
                counters.get(Outcome.EXPIRED),
                counters.get(Outcome.SHED),
                counters.get(Outcome.DROPPED),
                counters.get(Outcome.HANDED_BACK));
        long seen = total.pushed() + cancelledTimers + counters.acceptedUnqueued.sum();
        for (Backlog backlog : queues.all) {
            seen += backlog.countPassing();
        }
        for (Backlog backlog : queues.all) {
            seen += backlog.lane.heldCount();
        }
        int pendingTimers = timers.pendingTasks();
        accepted = Math.max(accepted, seen + pendingTimers - counters.requeued.sum());
        return new Stats(
                threads,
                readQueues(pendingTimers),
                outcomes,
                counters.refusals(),
                accepted,
                counters.ranInCaller.sum(),
                total.steals(),
                totals.starts(),
                totals.startFailures());
    }

    private Stats.Queues readQueues(long pendingTimers) {
        long now = System.nanoTime();
        List<Backlog> all = Arrays.asList(queues.all);
        long oldest = all.stream()
                .mapToLong(backlog -> backlog.oldestWaitNanos(now))
                .max()
                .orElse(0);
        return new Stats.Queues(
                all.stream().map(queues::countQueued).toList(), Duration.ofNanos(oldest), pendingTimers);
    }
}
