package io.millrace.cluster.spring;

import io.millrace.cluster.ClusterBuilder;

/** A bean that changes the node's builder, after the properties and the marked methods have been applied. */
@FunctionalInterface
public interface ClusterCustomizer {
    /**
     * Changes the builder.
     *
     * @param builder the builder
     */
    void customize(ClusterBuilder builder);
}
