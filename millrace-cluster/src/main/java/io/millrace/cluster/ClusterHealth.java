package io.millrace.cluster;

import java.util.List;

/**
 * Whether a node can do its work.
 *
 * @param problems a sentence for each thing that stops it: no broker, a full disk, a pool that has shut down, or the
 *     node being closed
 */
public record ClusterHealth(List<String> problems) {
    /** Copies the list. */
    public ClusterHealth {
        problems = List.copyOf(problems);
    }

    /** {@return whether there is no problem} */
    public boolean isUp() {
        return problems.isEmpty();
    }
}
