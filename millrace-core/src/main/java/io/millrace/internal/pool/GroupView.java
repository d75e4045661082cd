package io.millrace.internal.pool;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.PoolStats;
import io.millrace.TaskGroup;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.GroupCancellations;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.inspect.GroupStatsReader;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** The {@link TaskGroup} that users hold: the view with no options but its group, and the controls. */
final class GroupView extends View implements TaskGroup {
    private final Group group;
    private final GroupStatsReader statsReader;

    GroupView(Engine engine, Group group) {
        super(engine, Options.NONE, null, null, group);
        this.group = group;
        statsReader = new GroupStatsReader(group, engine.timers, engine.statsReader);
    }

    @Override
    public String name() {
        return config().name();
    }

    @Override
    public GroupConfig config() {
        return group.settings().config;
    }

    @Override
    public void reconfigure(Consumer<GroupBuilder> change) {
        engine.pool.reconfiguration.apply(group, change);
    }

    @Override
    public PoolStats stats() {
        return statsReader.read();
    }

    @Override
    public OptionalInt currentLimit() {
        return config().limit().isPresent() ? OptionalInt.of(group.limit()) : OptionalInt.empty();
    }

    @Override
    public int running() {
        return group.runningAtLeast();
    }

    @Override
    public int activeTenants() {
        return group.queue.sorter.countTenants();
    }

    @Override
    public void pause() {
        group.setPaused(true);
    }

    @Override
    public void resume() {
        group.setPaused(false);
    }

    @Override
    public boolean isPaused() {
        return group.isPaused();
    }

    @Override
    public int cancelWaiting() {
        List<Job<?>> behindKeys = new ArrayList<>();
        Job<?> unused = engine.keys.findJob(job -> {
            if (job instanceof GroupJob<?> own && own.group == group && own.isHeld()) {
                behindKeys.add(job);
            }
            return false;
        });
        return GroupCancellations.cancelWaiting(group, behindKeys);
    }

    @Override
    public String toString() {
        return "TaskGroup[" + Text.quote(name()) + " of pool " + Text.quote(context.name)
                + (isPaused() ? ", paused" : "") + ", running " + running() + "]";
    }
}
