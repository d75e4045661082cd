package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Permit;
import io.millrace.internal.time.Timers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads one group's stats. */
public final class GroupStatsReader {
    /** The threads of so many permits are looked at, and the rest are taken to be like them. */
    private static final int SAMPLE = 512;

    private final Group group;
    private final Timers timers;
    private final StatsReader pool;
    private long accepted;

    public GroupStatsReader(Group group, Timers timers, StatsReader pool) {
        this.group = group;
        this.pool = pool;
        this.timers = timers;
    }

    public synchronized PoolStats read() {
        TaskCounts counts = new TaskCounts(timers);
        counts.add(group);
        accepted = Math.max(accepted, counts.accepted);
        counts.accepted = accepted;
        return counts.toStats(group.virtual ? virtualThreadsOf(group) : workers(), List.of(group.queue));
    }

    private TaskCounts.Threads workers() {
        List<Activity> busy = new ArrayList<>();
        if (group.countPermits() > 0) {
            pool.activities().forEach((worker, activity) -> {
                if (new RunningTask.OnWorker(worker).group() == group) {
                    busy.add(activity);
                }
            });
        }
        return TaskCounts.Threads.of(busy, group.peakPermits());
    }

    static TaskCounts.Threads virtualThreadsOf(Group group) {
        List<Permit> sample = group.permits(SAMPLE);
        double scale = sample.size() < SAMPLE ? 1 : Math.max(1, group.countPermits() / (double) SAMPLE);
        Set<Thread> threads = new HashSet<>();
        int waiting = 0;
        for (Permit permit : sample) {
            Thread thread = permit.thread();
            if (thread != null && threads.add(thread) && thread.getState() != Thread.State.RUNNABLE) {
                waiting++;
            }
        }
        int busy = (int) (threads.size() * scale);
        int blocked = (int) (waiting * scale);
        return new TaskCounts.Threads(busy, busy, blocked, group.peakPermits(), 0, 0, 0);
    }
}
