package io.millrace;

/**
 * A service that is shown every pool as it is built, which is how {@code millrace-monitor} needs nothing but to be on
 * the class path. Providers are found once, by {@link java.util.ServiceLoader} with the class loader of this interface.
 */
public interface PoolMonitor {
    /**
     * Called by {@link PoolBuilder#build()} before the pool starts a worker. What it throws is logged.
     *
     * @param pool the new pool, which the monitor will usually {@linkplain TaskPool#observe observe}
     */
    void attach(TaskPool pool);
}
