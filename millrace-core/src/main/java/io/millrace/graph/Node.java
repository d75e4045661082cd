package io.millrace.graph;

import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link TaskGraph}, made by a {@link GraphBuilder}. It holds no result: it is the typed key to its
 * result in each run.
 *
 * @param <T> the type of its result
 */
public abstract class Node<T extends @Nullable Object> {
    final int index;
    private final String name;

    Node(int index, String name) {
        this.index = index;
        this.name = Labels.checked(name);
    }

    /** Does the node's work, reading its dependencies' results from the run. */
    abstract T compute(Outcomes outcomes) throws Exception;

    /** {@return the name shown in failures and diagrams} */
    public final String name() {
        return name;
    }

    @Override
    public final String toString() {
        return Labels.quoted(name);
    }
}
