package io.millrace.internal.inspect;

import io.millrace.GroupConfig;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.Recorder;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.group.Group;
import io.millrace.internal.support.Counters;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Samples the tasks of one declared group, or all those that are in none. Each workload has a history of its own, so that
 * one's queue or failures are not taken for another's. Guarded by the lock of its {@link DiagnosisSampler}.
 */
final class Workload {
    /** Null for the tasks that are in no declared group. */
    final @Nullable Group declared;

    final Recorder recorder = new Recorder();
    final RunTracker<RunningTask> runs = new RunTracker<>();

    /** Where its tasks wait. Tasks in no group have one too, once they use tenants or virtual threads. */
    @Nullable
    Group group;

    /** What its threads were last seen doing. A new map each time, which is not changed once it has been sampled. */
    Map<RunningTask, Activity> activities = Map.of();

    /** Whether it has been idle for so long that it is no longer sampled. */
    boolean dormant = true;

    long activeAt;

    @Nullable
    Sample last;

    private final PoolContext context;
    private final RunQueues queues;
    private final Timers timers;
    private Sample.Workers workers = new Sample.Workers(0, 0, 0, 0, 0);
    private final VirtualSample virtual = new VirtualSample();
    private long submissions;

    Workload(@Nullable Group declared, PoolContext context, RunQueues queues, Timers timers) {
        this.declared = declared;
        this.context = context;
        this.queues = queues;
        this.timers = timers;
        group = declared;
    }

    @Nullable
    GroupConfig config() {
        return declared == null ? null : declared.settings().config;
    }

    String name() {
        return declared == null ? "" : declared.settings().config.name();
    }

    /** Whether it has tasks, or has been given one since the last call. */
    boolean isActive() {
        if (declared == null) {
            return true;
        }
        long before = submissions;
        submissions = declared.counters.refusals() + declared.counters.countUnqueued();
        for (Priority priority : Priority.values()) {
            submissions += declared.queue.level(priority).countPassing();
        }
        return submissions != before || declared.countPermits() > 0 || declared.queue.holdsTasks();
    }

    /** Takes in what its workers are doing, and looks at its virtual threads. */
    void follow(Map<RunningTask, Activity> onWorkers, long now) {
        Map<RunningTask, Activity> all = new LinkedHashMap<>(onWorkers);
        double weight = 1;
        if (group != null && group.virtual) {
            for (RunningTask.OnVirtualThread task : virtual.update(group, now)) {
                all.put(task, task.activity());
            }
            weight = virtual.weight();
        }
        Map<RunningTask, RunTracker.Reading> readings = new HashMap<>();
        for (Map.Entry<RunningTask, Activity> each : all.entrySet()) {
            RunningTask task = each.getKey();
            readings.put(task, new RunTracker.Reading(task.finished(), each.getValue(), task.isLongLived()));
        }
        workers = runs.update(readings, weight, now);
        activities = all;
    }

    /** Its threads, as they were when last {@linkplain #follow followed}. */
    TaskCounts.Threads threads() {
        return group != null && group.virtual
                ? GroupStatsReader.virtualThreadsOf(group)
                : TaskCounts.Threads.of(activities.values(), 0);
    }

    Sample sample(long now, PoolStats stats, Sample.PoolThreads pool) {
        int tenants = group == null ? 0 : group.queue.sorter.countTenants();
        List<Sample.Queue> levels = new ArrayList<>();
        long timersLeft = 0;
        long timerWait = 0;
        for (Priority priority : Priority.values()) {
            levels.add(queue(priority, now));
            for (LevelQueue level : levels(priority)) {
                timersLeft += level.due.tailIndex();
                timerWait = Math.max(timerWait, level.due.oldestWaitNanos(now));
            }
        }
        long cancelledTimers = 0;
        Map<Reason, Long> refused = new EnumMap<>(Reason.class);
        for (Counters counters : counters()) {
            cancelledTimers += timers.cancelledTasks(counters);
            for (Reason reason : Reason.values()) {
                refused.put(reason, refused.getOrDefault(reason, 0L) + counters.refusals(reason));
            }
        }
        Sample.Failures failures = (declared == null ? context.failures.recent : declared.recentFailures).read();
        long finished = stats.completed()
                + stats.failed()
                + stats.cancelled()
                + stats.expired()
                - failures.expired().total()
                - cancelledTimers;
        Sample sample = new Sample(
                now,
                stats,
                last == null ? finished : Math.max(finished, last.finished()), // Its parts are read one after another.
                levels,
                refused,
                workers,
                failures,
                new Sample.Timers(
                        timersLeft + cancelledTimers,
                        timerWait,
                        declared == null ? context.failures.periodic.overrun() : null),
                new Sample.Supply(
                        holdup(stats.queued(), levels),
                        group == null ? Integer.MAX_VALUE : group.limit(),
                        tenants,
                        pool));
        recorder.noteProgress(sample, sample.workWaits() && (declared == null || sample.holdup() == Holdup.LIMIT));
        last = sample;
        return sample;
    }

    private Sample.Queue queue(Priority priority, long now) {
        long sortedWait = group == null ? 0 : group.queue.oldestWaitNanos(priority, now);
        Sample.Queue sum = new Sample.Queue(0, 0, 0, 0, sortedWait);
        for (LevelQueue level : levels(priority)) {
            sum = sum.plus(new Sample.Queue(
                    level.lane.tailIndex(),
                    level.departures(),
                    level.countHeldByKeys(),
                    level.waiters.count(),
                    level.oldestWaitNanos(now)));
        }
        return sum;
    }

    private List<LevelQueue> levels(Priority priority) {
        return group == null
                ? List.of(queues.of(priority))
                : declared == null
                        ? List.of(queues.of(priority), group.queue.level(priority))
                        : List.of(group.queue.level(priority));
    }

    private List<Counters> counters() {
        return group == null
                ? List.of(context.counters)
                : declared == null ? List.of(context.counters, group.counters) : List.of(group.counters);
    }

    private Holdup holdup(long queued, List<Sample.Queue> levels) {
        if (declared != null) {
            // With no limit of its own, a group has the pool's maximum.
            boolean limited = declared.settings().config.limit().isPresent()
                    || (declared.virtual ? !context.settings().config.virtualThreads() : declared.isOutsideSizing());
            if (declared.isPaused()) {
                return Holdup.PAUSE;
            } else if (limited && declared.running() >= declared.limit()) {
                return Holdup.LIMIT;
            } else if (declared.waitsForRate()) {
                return Holdup.RATE;
            }
        }
        Sample.Queue all = Sample.Queue.sum(levels);
        if (queued == 0) {
            return all.waitingSubmitters() > 0 ? Holdup.THREAD : Holdup.NONE;
        }
        if (all.behindKeys() >= queued) {
            return Holdup.KEY;
        }
        return declared != null && declared.settings().config.limitPerTenant().isPresent() && !declared.hasStartable()
                ? Holdup.TENANT_LIMIT
                : Holdup.THREAD;
    }
}
