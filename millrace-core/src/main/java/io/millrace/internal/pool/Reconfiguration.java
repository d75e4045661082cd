package io.millrace.internal.pool;

import io.millrace.GroupBuilder;
import io.millrace.GroupConfig;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Resize;
import io.millrace.internal.group.Group;
import io.millrace.internal.support.LiveSettings;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Changes a live pool's settings. Changes are serialized, so each starts from the one before. */
final class Reconfiguration {
    private final Engine engine;

    Reconfiguration(Engine engine) {
        this.engine = engine;
    }

    void apply(Consumer<PoolBuilder> change) {
        synchronized (this) {
            PoolConfig before = engine.context.settings().config;
            PoolBuilder builder = before.toBuilder();
            change.accept(builder);
            PoolConfig after = builder.toConfig();
            requireUnchanged("threadFactory", before, after, PoolConfig::threadFactory);
            requireUnchanged("daemon", before, after, PoolConfig::daemon);
            requireUnchanged("virtualThreads", before, after, PoolConfig::virtualThreads);
            requireUnchanged("inheritThreadLocals", before, after, PoolConfig::inheritThreadLocals);
            requireUnchanged("onFailure", before, after, PoolConfig::onFailure);
            requireUnchanged("listener", before, after, PoolConfig::listeners);
            requireUnchanged("propagate", before, after, PoolConfig::propagators);
            engine.idle.reconfigure(liveSettings(after));
            engine.groups.followPoolSettings();
        }
        engine.idle.reviewParked();
        engine.idle.starter.startMinimum(Resize.Reason.RECONFIGURED);
        engine.idle.signalIfWorkWaits();
        engine.queues.wakeRoomWaiters();
        engine.supervisor.ensureAwake();
        engine.supervisor.tickNow();
    }

    void apply(Group group, Consumer<GroupBuilder> change) {
        synchronized (this) {
            GroupConfig before = group.settings().config;
            GroupBuilder builder = before.toBuilder();
            change.accept(builder);
            GroupConfig after = builder.toConfig();
            if (after.virtualThreads() && !group.virtual) {
                throw new IllegalArgumentException("virtualThreads is fixed once a group is declared");
            }
            group.reconfigure(after);
        }
        fitThreadsToGroups();
    }

    /** Call when a group's limit has been set. */
    void fitThreadsToGroups() {
        synchronized (this) {
            LiveSettings before = engine.context.settings();
            LiveSettings after = liveSettings(before.config);
            if (after.maxThreads == before.maxThreads) {
                return;
            }
            engine.idle.reconfigure(after);
        }
        engine.idle.reviewParked();
        engine.idle.signalIfWorkWaits();
        engine.queues.wakeRoomWaiters();
    }

    private LiveSettings liveSettings(PoolConfig config) {
        long limits = Stream.of(engine.groups.all())
                .filter(group -> group.declared && !group.virtual)
                .mapToLong(group -> group.settings().config.limit().orElse(config.maxThreads()))
                .sum();
        return new LiveSettings(config, engine.context.cores, limits);
    }

    private static void requireUnchanged(
            String setting, PoolConfig before, PoolConfig after, Function<PoolConfig, Object> value) {
        if (!value.apply(before).equals(value.apply(after))) {
            throw new IllegalArgumentException(
                    setting + " is fixed once the pool is built; reconfigure can change"
                            + " threads, keepAlive, sizing, queueCapacity, whenFull, aging, shedding and the settings of diagnosis");
        }
    }
}
