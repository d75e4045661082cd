package io.millrace.servers;

import io.millrace.TaskPool;
import org.apache.tomcat.util.threads.ResizableExecutor;

/** The executor of Tomcat's connectors. Tomcat reads its thread gauges through {@link ResizableExecutor}. */
final class TomcatExecutor implements ResizableExecutor {
    private static final String POLLER_SUFFIX = "-Poller";
    private static final String HTTP2_STREAM_TASK = "org.apache.coyote.http2.StreamRunnable";

    private final TaskPool pool;
    private final Gate gate;

    TomcatExecutor(TaskPool pool, Gate gate) {
        this.pool = pool;
        this.gate = gate;
    }

    @Override
    public void execute(Runnable task) {
        if (mayBeginRequest(task)) {
            gate.admit(task);
        } else {
            gate.resume(task);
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
        return pool.config().maxThreads();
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
