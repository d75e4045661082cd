package io.millrace.internal.control;

import io.millrace.internal.group.Group;
import io.millrace.internal.sizing.AdaptiveSizing;
import io.millrace.internal.sizing.LoadSample;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.List;

/** Sizes one group as if it were a pool of its own, by limiting its workers. See {@link SeparateGroups}. */
final class GroupSizer {
    private final Group group;
    private final Census census;
    private final Gauges gauges = new Gauges();
    private final AdaptiveSizing strategy;
    private final List<Worker> members = new ArrayList<>();
    private int target;

    GroupSizer(Group group, Census census, int cores) {
        this.group = group;
        this.census = census;
        strategy = new AdaptiveSizing(cores);
    }

    /** Names a worker that is in one of the group's tasks, for the next tick. */
    void add(Worker worker) {
        members.add(worker);
    }

    void tick(LiveSettings settings, int threads, long now) {
        long queued = group.countWaitingForAWorker();
        int all = members.size();
        members.removeIf(worker -> worker.longLived);
        census.take(members.toArray(new Worker[0]), true, queued, now);
        target = target == 0 ? census.active : target;
        // As in a pool, what an earlier load needed is not handed to the next before it has been measured.
        int most = queued > 0 ? settings.sizedThreads : Math.min(settings.sizedThreads, 2 * census.active);
        target = Math.max(settings.baseThreads, Math.min(most, target));
        LoadSample sample = census.toSample(settings, target, queued, 0, 0, gauges.read(census, threads, now), now);
        target = Math.max(
                settings.baseThreads,
                Math.min(settings.sizedThreads, strategy.decide(sample).target()));
        group.limitWorkers(target + all - members.size());
        members.clear();
    }

    boolean isLimitedByLine() {
        return strategy.isLimitedByLine();
    }
}
