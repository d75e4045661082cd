package io.millrace.graph;

import org.jspecify.annotations.Nullable;

/**
 * The results of nodes: of all of them when a run has succeeded, and of its dependencies for a running node.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Results {
    /**
     * Gives a node's result, without waiting.
     *
     * @param node the node
     * @param <T> the type of its result
     * @return the result, which is null if the node returned null
     * @throws IllegalArgumentException if the node is not one of those whose results these are
     */
    <T extends @Nullable Object> T get(Node<T> node);
}
