/** Micrometer meters for a node. */
@NullMarked
package io.millrace.cluster.micrometer;

import org.jspecify.annotations.NullMarked;
