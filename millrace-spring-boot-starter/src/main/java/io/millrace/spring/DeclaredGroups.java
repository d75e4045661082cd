package io.millrace.spring;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;

/** Keeps one pool's groups in step with its properties. */
final class DeclaredGroups {
    private DeclaredGroups() {}

    /** Throws what {@link #update} would, before anything has changed. */
    static void check(TaskPool pool, Map<String, GroupProperties> before, Map<String, GroupProperties> after) {
        PoolConfig config = pool.config();
        after.forEach((name, given) -> {
            GroupSettings.apply(config, given, GroupConfig.defaults(name).toBuilder());
            find(pool, name)
                    .filter(group -> !given.equals(before.get(name)))
                    .ifPresent(group -> Pools.requireSame(
                            config.name(),
                            GroupSettings.path(name) + ".virtual-threads",
                            group.config().virtualThreads(),
                            given.virtualThreads()));
        });
    }

    /** A group whose properties are the same keeps what was changed in some other way. */
    static void update(TaskPool pool, Map<String, GroupProperties> before, Map<String, GroupProperties> after) {
        PoolConfig config = pool.config();
        after.forEach((name, given) -> {
            if (!given.equals(before.get(name))) {
                Consumer<GroupBuilder> settings = builder -> GroupSettings.replace(config, given, builder);
                find(pool, name)
                        .ifPresentOrElse(group -> group.reconfigure(settings), () -> pool.group(name, settings));
            }
        });
        before.keySet().stream()
                .filter(name -> !after.containsKey(name))
                .forEach(name -> LogFactory.getLog(Pools.class)
                        .warn(MillraceProperties.POOLS + "." + config.name() + "." + GroupSettings.path(name)
                                + " is gone; the group stays as it is until a restart"));
    }

    static Optional<TaskGroup> find(TaskPool pool, String name) {
        return pool.groups().stream().filter(group -> group.name().equals(name)).findFirst();
    }
}
