package io.millrace.servers;

import io.millrace.TaskPool;
import java.time.Duration;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.LifecycleEvent;
import org.apache.catalina.LifecycleListener;
import org.apache.tomcat.util.threads.ResizableExecutor;

/** The executor of one of Tomcat's connectors. Tomcat reads its thread gauges through {@link ResizableExecutor}. */
final class TomcatExecutor implements ResizableExecutor, LifecycleListener {
    private static final String POLLER_SUFFIX = "-Poller";
    private static final String HTTP2_STREAM_TASK = "org.apache.coyote.http2.StreamRunnable";

    /** The default of a connector's {@code executorTerminationTimeoutMillis}. */
    private static final Duration TERMINATION_TIMEOUT = Duration.ofSeconds(5);

    private final TaskPool pool;
    private final Gate gate;
    private final InFlight inFlight = new InFlight();

    TomcatExecutor(TaskPool pool, Gate gate) {
        this.pool = pool;
        this.gate = gate;
    }

    @Override
    public void execute(Runnable task) {
        if (mayBeginRequest(task)) {
            gate.admit(inFlight.track(task));
        } else {
            gate.resume(inFlight.track(task));
        }
    }

    /** Tomcat interrupts the threads of its own executor when the connector stops, but leaves any other alone. */
    @Override
    public void lifecycleEvent(LifecycleEvent event) {
        if (Lifecycle.BEFORE_START_EVENT.equals(event.getType())) {
            inFlight.start();
        } else if (Lifecycle.AFTER_STOP_EVENT.equals(event.getType())) {
            inFlight.stop(Duration.ZERO, TERMINATION_TIMEOUT);
        }
    }

    /** The rest comes from requests under way: their asynchronous starts, dispatches, completions and timeouts. */
    private static boolean mayBeginRequest(Runnable task) {
        return Thread.currentThread().getName().endsWith(POLLER_SUFFIX)
                || task.getClass().getName().equals(HTTP2_STREAM_TASK);
    }

    @Override
    public int getPoolSize() {
        return pool.stats().threads();
    }

    @Override
    public int getMaxThreads() {
        return pool.config().maxConcurrency();
    }

    @Override
    public int getActiveCount() {
        return pool.stats().busyThreads();
    }

    @Override
    public boolean resizePool(int min, int max) {
        pool.reconfigure(settings -> settings.threads(min, max));
        return true;
    }

    @Override
    public boolean resizeQueue(int capacity) {
        pool.reconfigure(settings -> settings.queueCapacity(capacity));
        return true;
    }
}
