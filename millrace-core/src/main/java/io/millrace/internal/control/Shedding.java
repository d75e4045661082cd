package io.millrace.internal.control;

import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.sizing.OverloadDetector;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.Deadline;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Load shedding, at each of the supervisor's ticks: under overload it fails stale tasks, so that the rest start in
 * time.
 */
public final class Shedding {
    private static final Priority[] LOWEST_FIRST = {Priority.LOW, Priority.NORMAL, Priority.HIGH};

    /** A scan visits every key, so scans are spaced at this many times their duration. */
    private static final int SCAN_BACKOFF_FACTOR = 10;

    private final PoolContext context;
    private final TaskStore ungrouped;
    private final Alarms alarms;
    private final Groups groups;

    /** Each group is judged apart, so that one which is stuck does not have the tasks of others shed. */
    private final Map<TaskStore, OverloadDetector[]> detectors = new HashMap<>();

    private long nextScanAt = System.nanoTime();

    public Shedding(PoolContext context, TaskStore ungrouped, Groups groups, Alarms alarms) {
        this.groups = groups;
        this.context = context;
        this.ungrouped = ungrouped;
        this.alarms = alarms;
    }

    /** Returns how long the next tick may wait. */
    long tick(long now) {
        PoolConfig config = context.settings().config;
        if (config.sheddingTarget().isEmpty() || context.runState.isPaused()) {
            reset();
            return LiveSettings.FOREVER;
        }
        Duration target = config.sheddingTarget().orElseThrow();
        long interval = LiveSettings.nanos(config.sheddingInterval().orElseThrow());
        long pause = Math.min(LiveSettings.nanos(target), interval) / 8;
        if (now - nextScanAt >= 0) {
            long began = System.nanoTime();
            scan(ungrouped, target, interval, now);
            for (Group group : groups.all()) {
                if (group.isPaused() || !group.queue.holdsTasks()) {
                    detectors.remove(group.queue);
                } else {
                    scan(group.queue, target, interval, now);
                }
            }
            nextScanAt = now + Math.min(interval, SCAN_BACKOFF_FACTOR * (System.nanoTime() - began));
        }
        return pause;
    }

    private void scan(TaskStore store, Duration target, long interval, long now) {
        OverloadDetector[] byPriority = detectors.computeIfAbsent(
                store,
                unseen -> Stream.generate(OverloadDetector::new)
                        .limit(LOWEST_FIRST.length)
                        .toArray(OverloadDetector[]::new));
        boolean lowerWasShed = false;
        for (Priority priority : LOWEST_FIRST) {
            boolean late = store.oldestWaitNanos(priority, now) > LiveSettings.nanos(target);
            if (byPriority[priority.ordinal()].isOverloaded(late, interval, now) && late && !lowerWasShed) {
                lowerWasShed = shed(store, priority, target, now);
            }
        }
    }

    private boolean shed(TaskStore store, Priority priority, Duration target, long now) {
        String why = "Shed by overloaded pool " + Text.quote(context.name) + " after waiting more than "
                + target.toMillis() + " ms";
        List<Job<?>> stale = new ArrayList<>();
        store.forEachOlderThan(priority, LiveSettings.nanos(target), now, job -> {
            if (job.mayBeDropped() && job.hasVisibleFuture()) {
                stale.add(job);
            }
        });
        stale.forEach(job -> alarms.runCallback(() -> job.endIfUnstarted(Outcome.SHED, new Deadline.Expired(why))));
        return !stale.isEmpty();
    }

    void reset() {
        detectors.clear();
    }
}
