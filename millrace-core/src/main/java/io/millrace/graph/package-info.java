/** Task graphs: typed steps that run on a pool as their dependencies end. Start at {@link io.millrace.graph.TaskGraph}. */
@NullMarked
package io.millrace.graph;

import org.jspecify.annotations.NullMarked;
