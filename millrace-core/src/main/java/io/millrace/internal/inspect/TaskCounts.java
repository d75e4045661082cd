package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.group.Group;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.WorkerCounters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * The counts of the tasks of a pool, or of one group. Nothing counts acceptances as such: a task is counted by the lane or
 * the deque that it enters, and until then by the timer or the key that holds it. The holders are read last, so a task on
 * its way from one to a queue can be missed but not counted twice.
 */
final class TaskCounts {
    private final long[] outcomes = new long[Outcome.values().length];
    private final Timers timers;

    long accepted;
    long refused;
    long ranInCaller;
    long pendingTimers;
    Map<String, PoolStats> groups = Map.of();

    TaskCounts(Timers timers) {
        this.timers = timers;
    }

    /** Adds the tasks that wait in these queues, or have passed through them. */
    void add(Counters counters, List<? extends LevelQueue> levels) {
        long cancelledTimers = timers.cancelledTasks(counters);
        // Before the acceptances, so that no more tasks are seen to end than were accepted.
        for (Outcome outcome : Outcome.values()) {
            outcomes[outcome.ordinal()] += counters.get(outcome);
        }
        outcomes[Outcome.CANCELLED.ordinal()] += cancelledTimers;
        accepted += cancelledTimers + counters.countUnqueued();
        for (LevelQueue level : levels) {
            accepted += level.countPassing();
        }
        for (LevelQueue level : levels) {
            accepted += level.lane.heldCount();
        }
        int pending = timers.pendingTasks(counters);
        pendingTimers += pending;
        accepted += pending - counters.requeued.sum();
        refused += counters.refusals();
        ranInCaller += counters.ranInCaller.sum();
    }

    void add(Group group) {
        List<LevelQueue> levels = new ArrayList<>();
        for (Priority priority : Priority.values()) {
            levels.add(group.queue.level(priority));
        }
        add(group.counters, levels);
    }

    void add(WorkerCounters workers) {
        outcomes[Outcome.COMPLETED.ordinal()] += workers.completed();
        accepted += workers.pushed();
    }

    /** The threads that ran them. */
    record Threads(int live, int busy, int blocked, int peak, long steals, long starts, long startFailures) {
        /** Those of a part of the pool, which has a thread only while that is in one of its tasks. */
        static Threads of(Collection<Activity> busy, int peak) {
            int blocked = 0;
            for (Activity activity : busy) {
                blocked += activity.isBlocked() ? 1 : 0;
            }
            return new Threads(busy.size(), busy.size(), blocked, peak, 0, 0, 0);
        }
    }

    Stats toStats(Threads threads, List<TaskStore> waiting) {
        long now = System.nanoTime();
        long oldest = 0;
        List<Long> queued = new ArrayList<>();
        for (Priority priority : Priority.values()) {
            long count = 0;
            for (TaskStore store : waiting) {
                oldest = Math.max(oldest, store.oldestWaitNanos(priority, now));
                count += store.countQueued(priority);
            }
            queued.add(count);
        }
        return new Stats(
                threads.live(),
                threads.busy(),
                threads.blocked(),
                threads.peak(),
                List.copyOf(queued),
                Duration.ofNanos(oldest),
                pendingTimers,
                refused,
                accepted,
                outcomes[Outcome.COMPLETED.ordinal()],
                outcomes[Outcome.FAILED.ordinal()],
                outcomes[Outcome.CANCELLED.ordinal()],
                outcomes[Outcome.EXPIRED.ordinal()],
                outcomes[Outcome.SHED.ordinal()],
                outcomes[Outcome.DROPPED.ordinal()],
                outcomes[Outcome.HANDED_BACK.ordinal()],
                ranInCaller,
                threads.steals(),
                threads.starts(),
                threads.startFailures(),
                groups);
    }
}
