package io.millrace.internal.engine;

import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Resize;
import io.millrace.internal.sizing.SizingStrategy;
import java.util.function.Consumer;
import java.util.function.Function;

/** Changes a live pool's settings. Changes take turns, so each starts from the one before. */
final class Reconfiguration {
    private final Engine engine;

    Reconfiguration(Engine engine) {
        this.engine = engine;
    }

    void apply(Consumer<PoolBuilder> change) {
        synchronized (this) {
            PoolConfig before = engine.limits.config;
            PoolBuilder builder = before.toBuilder();
            change.accept(builder);
            PoolConfig after = builder.toConfig();
            requireUnchanged("threadFactory", before, after, PoolConfig::threadFactory);
            requireUnchanged("daemon", before, after, PoolConfig::daemon);
            requireUnchanged("onFailure", before, after, PoolConfig::onFailure);
            requireUnchanged("listener", before, after, PoolConfig::listeners);
            requireUnchanged("propagate", before, after, PoolConfig::propagators);
            publish(before, after);
        }
        engine.idle.reviewParked();
        engine.starter.startMinimum(Resize.Reason.RECONFIGURED);
        engine.idle.signalIfWorkWaits();
        engine.queues.wakeRoomWaiters();
        engine.supervisor.watch();
        engine.supervisor.hurry();
    }

    private void publish(PoolConfig before, PoolConfig after) {
        Limits limits = new Limits(after, engine.cores);
        synchronized (engine.idle) {
            // What the sizing has added stands, unless the sizing itself has changed.
            boolean keepsGrowth =
                    after.sizing().equals(before.sizing()) && engine.idle.target() > engine.limits.baseThreads;
            engine.limits = limits;
            engine.idle.setMostThatHelp(SizingStrategy.NO_LIMIT);
            engine.idle.setTarget(keepsGrowth ? engine.idle.target() : 0, Resize.Reason.RECONFIGURED);
        }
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
