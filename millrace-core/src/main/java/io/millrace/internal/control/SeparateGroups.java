package io.millrace.internal.control;

import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Keeps a line in one group, or one that hangs, from stopping growth for other work. Only the supervisor calls it.
 *
 * <p>Groups with no limit share the pool's sizing. When a line limits that while other work waits, the groups in the line
 * each get a {@link GroupSizer}, and run outside the pool's sizing as those with a limit do. If the line is one of tasks
 * in no group, it is the waiting groups that do. They come back once no line has limited anything for a while.
 */
final class SeparateGroups {
    /** Longer than a pool that has been fitted to a connection pool goes without a waiter. */
    private static final long MEMORY_NANOS = 10_000_000_000L;

    private final Groups groups;
    private final IdleWorkers idle;
    private final int cores;
    private final Supplier<Census> newCensus;
    private final Map<Group, GroupSizer> sizers = new HashMap<>();
    private final Map<Group, Long> seenInLineAt = new HashMap<>();
    private long limitedAt;

    SeparateGroups(Groups groups, IdleWorkers idle, int cores, Supplier<Census> newCensus) {
        this.idle = idle;
        this.groups = groups;
        this.cores = cores;
        this.newCensus = newCensus;
    }

    /** Sizes the separate groups, and gives the workers that are not theirs. */
    Worker[] tick(Worker[] workers, LiveSettings settings, long now) {
        if (settings.maxThreads > settings.sizedThreads && idle.isAtCurrentMaximum()) {
            makeWay(workers);
        }
        if (sizers.isEmpty()) {
            return workers;
        }
        List<Worker> others = new ArrayList<>();
        for (Worker worker : workers) {
            GroupSizer sizer = sizers.get(Groups.of(worker));
            if (sizer == null) {
                others.add(worker);
            } else {
                sizer.add(worker);
                takeOutOfSizing(worker);
            }
        }
        for (GroupSizer sizer : sizers.values()) {
            sizer.tick(settings, workers.length, now);
            limitedAt = sizer.isLimitedByLine() ? now : limitedAt;
        }
        if (now - limitedAt > MEMORY_NANOS) {
            reset();
        }
        return others.toArray(new Worker[0]);
    }

    /** Where groups with no limit have filled the default maximum and other work waits, their workers come on top of it. */
    private void makeWay(Worker[] workers) {
        Map<Group, Boolean> inTheWay = new HashMap<>();
        for (Worker worker : workers) {
            Group group = Groups.of(worker);
            if (group != null
                    && sharesSizing(group)
                    && inTheWay.computeIfAbsent(group, groups::hasWorkOrSubmittersBesides)) {
                takeOutOfSizing(worker);
            }
        }
    }

    private void takeOutOfSizing(Worker worker) {
        if (!worker.isOutsideSizing()) {
            idle.waits.takeOutOfSizing(worker, Groups::isInTurn);
        }
    }

    /**
     * For a tick at which a line limits the pool. Returns whether the line has left the pool's sizing.
     *
     * @param census what the pool's sizing has just seen of the workers
     */
    boolean separate(Worker[] workers, Census census, long now) {
        limitedAt = now;
        for (Worker worker : workers) {
            Group group = Groups.of(worker);
            if (group != null && census.standsInLine(worker)) {
                seenInLineAt.put(group, now);
            }
        }
        seenInLineAt.entrySet().removeIf(seen -> now - seen.getValue() > MEMORY_NANOS || !sharesSizing(seen.getKey()));
        if (seenInLineAt.isEmpty()) {
            for (Group group : groups.all()) {
                if (sharesSizing(group) && group.hasStartable()) {
                    separate(group);
                }
            }
            return false;
        }
        if (seenInLineAt.size() == 1
                && !groups.hasWorkBesides(seenInLineAt.keySet().iterator().next())) {
            return false;
        }
        seenInLineAt.keySet().forEach(this::separate);
        seenInLineAt.clear();
        return true;
    }

    private static boolean sharesSizing(Group group) {
        return group.declared && !group.virtual && !group.isOutsideSizing();
    }

    private void separate(Group group) {
        sizers.put(group, new GroupSizer(group, newCensus.get(), cores));
        group.limitWorkers(Math.max(1, group.running()));
    }

    /** Brings every group back under the pool's sizing. */
    void reset() {
        sizers.keySet().forEach(group -> group.limitWorkers(Group.ANY_WORKERS));
        sizers.clear();
        seenInLineAt.clear();
    }
}
