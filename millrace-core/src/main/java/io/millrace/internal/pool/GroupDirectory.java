package io.millrace.internal.pool;

import static java.util.Objects.requireNonNull;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.TaskGroup;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.task.Options;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's groups by name, and the group that serves the pool itself where it needs one. */
final class GroupDirectory {
    private static final int NAMES_SHOWN = 20;

    private final Engine engine;
    private final Map<String, TaskGroup> byName = new ConcurrentHashMap<>();
    private final List<TaskGroup> inOrder = new CopyOnWriteArrayList<>();

    private volatile @Nullable Group ofPool;

    GroupDirectory(Engine engine) {
        this.engine = engine;
    }

    TaskGroup declare(String name, Consumer<GroupBuilder> settings) {
        GroupBuilder builder = GroupConfig.defaults(name).toBuilder();
        settings.accept(builder);
        GroupConfig config = builder.toConfig();
        GroupView view;
        synchronized (this) {
            if (byName.containsKey(name)) {
                throw refusal("already has a group " + Text.quote(name)
                        + "; group(name) finds it, and reconfigure changes it");
            }
            if (byName.size() == Groups.MOST) {
                throw refusal("has " + Groups.MOST
                        + " groups, which is the most; for things that come and go, use withTenant");
            }
            view = new GroupView(engine, add(config, true));
            byName.put(name, view);
            inOrder.add(view);
        }
        engine.pool.reconfiguration.fitThreadsToGroups();
        engine.context.observers.groupDeclared(view);
        return view;
    }

    TaskGroup find(String name) {
        TaskGroup group = byName.get(requireNonNull(name, "name"));
        if (group == null) {
            throw refusal("has no group " + Text.quote(name) + "; it has "
                    + inOrder.stream()
                            .limit(NAMES_SHOWN)
                            .map(known -> Text.quote(known.name()))
                            .toList() + (inOrder.size() > NAMES_SHOWN ? " and more" : ""));
        }
        return group;
    }

    List<TaskGroup> list() {
        return List.copyOf(inOrder);
    }

    /** The group of the tasks that are in none, but have a tenant or a virtual thread. It is made on demand. */
    Group ofPool() {
        Group known = ofPool;
        return known != null ? known : makeOfPool();
    }

    private synchronized Group makeOfPool() {
        if (ofPool == null) {
            ofPool = add(GroupConfig.defaults(engine.context.name), false);
        }
        return ofPool;
    }

    /** Where a task goes that has neither a group nor a tenant. */
    @Nullable
    Group ofPlainTasks() {
        return engine.context.settings().config.virtualThreads() ? ofPool() : null;
    }

    private Group add(GroupConfig config, boolean declared) {
        return engine.groups.add(
                config,
                declared,
                (group, priority) -> new View(engine, Options.NONE.withPriority(priority), null, null, group));
    }

    private IllegalArgumentException refusal(String why) {
        return new IllegalArgumentException("Pool " + Text.quote(engine.context.name) + " " + why);
    }
}
