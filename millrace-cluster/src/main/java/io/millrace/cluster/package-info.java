/**
 * Tasks that outlive a crash and run on any of several machines. An Apache Artemis broker stores them and hands them
 * out, and each node's pool runs them. Start at {@link io.millrace.cluster.Cluster}.
 */
@NullMarked
package io.millrace.cluster;

import org.jspecify.annotations.NullMarked;
