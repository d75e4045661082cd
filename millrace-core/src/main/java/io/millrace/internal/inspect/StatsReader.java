package io.millrace.internal.inspect;

import io.millrace.PoolStats;
import io.millrace.TaskGroup;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.support.Counters;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads a pool's stats. A read can miss an accepted task, so the highest count seen is the nearest to the truth. */
public final class StatsReader {
    private final Counters counters;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Timers timers;
    private final TaskStore stores;
    private final WorkerSet workerSet;
    private final ActivityProbe probe = new ActivityProbe();
    private final Groups groups;
    private long accepted;
    private int peak;

    public StatsReader(
            Counters counters,
            WorkerSet workerSet,
            RunQueues queues,
            IdleWorkers idle,
            Timers timers,
            Groups groups,
            TaskStore stores) {
        this.groups = groups;
        this.counters = counters;
        this.workerSet = workerSet;
        this.queues = queues;
        this.idle = idle;
        this.timers = timers;
        this.stores = stores;
    }

    public PoolStats read(List<TaskGroup> declared) {
        // The groups come first, so that none has counted more than the pool.
        Map<String, PoolStats> byGroup = new LinkedHashMap<>();
        declared.forEach(group -> byGroup.put(group.name(), group.stats()));
        return read(activities(), Collections.unmodifiableMap(byGroup));
    }

    /** What each busy worker is doing. */
    Map<Worker, Activity> activities() {
        return probe.read(workerSet.all());
    }

    PoolStats read(Map<Worker, Activity> activities) {
        return read(activities, Map.of());
    }

    private synchronized PoolStats read(Map<Worker, Activity> activities, Map<String, PoolStats> byGroup) {
        WorkerSet.Totals workers = idle.totals();
        TaskCounts counts = new TaskCounts(timers);
        counts.groups = byGroup;
        counts.add(workers.tasks());
        counts.add(counters, List.of(queues.all));
        int virtual = 0;
        int virtualPeak = 0;
        int blocked = Math.min(
                workers.busy(), TaskCounts.Threads.of(activities.values(), 0).blocked());
        for (Group group : groups.all()) {
            counts.add(group);
            if (group.virtual) {
                TaskCounts.Threads threads = GroupStatsReader.virtualThreadsOf(group);
                virtual += threads.busy();
                blocked += threads.blocked();
                virtualPeak = Math.max(virtualPeak, threads.peak());
            }
        }
        accepted = Math.max(accepted, counts.accepted);
        counts.accepted = accepted;
        peak = Math.max(Math.max(peak, workers.live() + virtual), Math.max(workers.peak(), virtualPeak));
        return counts.toStats(
                new TaskCounts.Threads(
                        workers.live() + virtual,
                        workers.busy() + virtual,
                        blocked,
                        peak,
                        workers.tasks().steals(),
                        workers.starts(),
                        workers.startFailures()),
                List.of(stores));
    }

    /** The figures of one workload's tasks alone. */
    PoolStats read(Workload workload) {
        TaskCounts counts = new TaskCounts(timers);
        List<TaskStore> waiting = new ArrayList<>();
        if (workload.declared == null) {
            counts.add(idle.totals().tasks());
            counts.add(counters, List.of(queues.all));
            waiting.add(queues);
        }
        if (workload.group != null) {
            counts.add(workload.group);
            waiting.add(workload.group.queue);
        }
        return counts.toStats(workload.threads(), waiting);
    }

    int currentMaximum() {
        return workerSet.currentMaximum();
    }

    int countWorkers() {
        return idle.totals().live();
    }
}
