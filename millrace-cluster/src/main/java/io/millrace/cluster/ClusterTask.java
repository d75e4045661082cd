package io.millrace.cluster;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A task as its handler sees it.
 *
 * @param <T> the type of the data
 */
public interface ClusterTask<T extends @Nullable Object> {
    /** {@return the data} */
    T data();

    /** {@return the submitter's own id, or a generated one; it is the same each time that the task runs} */
    String id();

    /** {@return the key, as text} */
    Optional<String> key();

    /**
     * Counts from 1. It rises when an attempt fails, and when a node that held the task is lost. After the broker's
     * crash it can be 1 again, so it does not prove that the task has never run.
     *
     * @return the number of this attempt
     */
    int attempt();

    /**
     * Tells a long task whether to go on.
     *
     * @return false once this node has lost touch with the broker, which gives the task and its key to another
     */
    boolean isHeld();
}
