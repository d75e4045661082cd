package io.millrace.bench.rows;

/** An experiment that takes its own measurement, such as a wait or a number of bytes. */
@FunctionalInterface
public interface Probe {
    /** Starts a pool, measures it, ends it and gives the figure. */
    double measure(Contender pool) throws Exception;
}
