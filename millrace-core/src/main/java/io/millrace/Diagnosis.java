package io.millrace;

import java.time.Instant;
import java.util.List;

/**
 * What was wrong with a pool at one moment, from {@link TaskPool#diagnose()}. Immutable. Its {@code toString} is a
 * report for people, with each finding's evidence and remedy.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Diagnosis {
    /** {@return the name of the pool} */
    String poolName();

    /** {@return when the pool was examined} */
    Instant time();

    /** {@return the state of the pool at that moment} */
    PoolState state();

    /** {@return the stats of the pool at that moment} */
    PoolStats stats();

    /** {@return what is wrong, the most severe first; empty for a healthy pool, whether busy or idle} */
    List<Finding> findings();

    /** {@return whether there is no finding} */
    default boolean isHealthy() {
        return findings().isEmpty();
    }
}
