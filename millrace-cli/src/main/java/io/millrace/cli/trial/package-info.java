/** Runs one workload on one pool in a JVM of its own, and measures it. */
@NullMarked
package io.millrace.cli.trial;

import org.jspecify.annotations.NullMarked;
