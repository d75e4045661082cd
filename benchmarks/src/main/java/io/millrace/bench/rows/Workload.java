package io.millrace.bench.rows;

/** Work that is repeated and timed from outside. It owns its pool. */
public interface Workload extends AutoCloseable {
    /**
     * Does one round, returns when all of it has run, and throws if a task was lost or a result is wrong.
     *
     * @param caller which of the row's calling threads this is, from zero
     */
    void round(int caller) throws Exception;

    /** Ends the pool. */
    @Override
    void close();
}
