package io.millrace.monitor;

import io.millrace.PoolMonitor;
import io.millrace.PoolObserver;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskTiming;
import java.util.Optional;

/**
 * Gives each new pool a {@link TaskPoolMXBean} and Flight Recorder events, and each group a {@link TaskGroupMXBean}. The
 * core finds it on the class path. It starts no thread and opens no port. The system property
 * {@code millrace.monitor=false} turns it off for pools built afterwards.
 */
public final class Monitor implements PoolMonitor {
    private static final Registry REGISTRY = new Registry();

    /** For {@link java.util.ServiceLoader}. */
    public Monitor() {}

    /**
     * Gives a pool's bean, for use without JMX.
     *
     * @param pool the pool
     * @return empty if the pool has terminated, or the monitor was off when it was built
     */
    public static Optional<TaskPoolMXBean> of(TaskPool pool) {
        return REGISTRY.find(pool);
    }

    @Override
    public void attach(TaskPool pool) {
        if (System.getProperty("millrace.monitor", "").strip().equalsIgnoreCase("false")) {
            return;
        }
        Latencies latencies = new Latencies(System::nanoTime);
        Tracer tracer = new Tracer(System::nanoTime);
        REGISTRY.add(pool, new PoolBean(pool, latencies, tracer));
        pool.observe(tracer);
        pool.observe(new PoolObserver() {
            @Override
            public void onTiming(TaskTiming timing) {
                latencies.record(timing);
            }

            @Override
            public void onGroup(TaskGroup group) {
                REGISTRY.addGroup(pool, group);
            }

            @Override
            public void onTerminated() {
                REGISTRY.remove(pool);
            }
        });
        // Another monitor may have declared some already.
        pool.groups().forEach(group -> REGISTRY.addGroup(pool, group));
        // A runtime image can be made without it.
        if (ModuleLayer.boot().findModule("jdk.jfr").isPresent()) {
            FlightEvents.emitFor(pool);
        }
    }
}
