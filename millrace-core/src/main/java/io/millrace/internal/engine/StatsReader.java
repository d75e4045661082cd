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
    private final Engine engine;
    private long accepted;

    StatsReader(Engine engine) {
        this.engine = engine;
    }

    synchronized PoolStats read() {
        Counters counters = engine.counters;
        long cancelledTimers = engine.timers.cancelledTasks();
        Tally total;
        Stats.Threads threads;
        long started;
        long startFailures;
        synchronized (engine.idle) {
            total = engine.workers.total();
            threads = countThreads();
            started = engine.workers.starts();
            startFailures = engine.workers.startFailures();
        }
        Stats.Outcomes outcomes = new Stats.Outcomes(
                total.completed() + counters.get(Outcome.COMPLETED),
                counters.get(Outcome.FAILED),
                counters.get(Outcome.CANCELLED) + cancelledTimers,
                counters.get(Outcome.EXPIRED),
                counters.get(Outcome.SHED),
                counters.get(Outcome.DROPPED),
                counters.get(Outcome.HANDED_BACK));
        long seen = total.pushed() + cancelledTimers + counters.acceptedUnqueued.sum();
        for (Backlog backlog : engine.queues.all) {
            seen += backlog.countPassing();
        }
        for (Backlog backlog : engine.queues.all) {
            seen += backlog.lane.heldCount();
        }
        int pendingTimers = engine.timers.pendingTasks();
        accepted = Math.max(accepted, seen + pendingTimers - counters.requeued.sum());
        return new Stats(
                threads,
                readQueues(pendingTimers),
                outcomes,
                counters.rejected.sum(),
                accepted,
                counters.ranInCaller.sum(),
                total.steals(),
                started,
                startFailures);
    }

    private Stats.Threads countThreads() {
        int busy = 0;
        int blocked = 0;
        for (Worker worker : engine.workers.all()) {
            Thread thread = worker.thread;
            if (worker.holdsTask()) {
                busy++;
                boolean waits = thread != null && thread.getState() != Thread.State.RUNNABLE;
                boolean declared = worker.replaced && !worker.longLived;
                blocked += waits || declared || worker.sighting.blockedAfter == worker.picker.finished() ? 1 : 0;
            }
        }
        return new Stats.Threads(engine.workers.live(), busy, blocked, engine.workers.peak());
    }

    private Stats.Queues readQueues(long pendingTimers) {
        long now = System.nanoTime();
        List<Backlog> all = Arrays.asList(engine.queues.all);
        long oldest = all.stream()
                .mapToLong(backlog -> backlog.oldestWaitNanos(now))
                .max()
                .orElse(0);
        return new Stats.Queues(
                all.stream().map(engine.queues::countQueued).toList(), Duration.ofNanos(oldest), pendingTimers);
    }
}
