/** Micrometer meters for a pool. Start at {@link io.millrace.micrometer.TaskPoolMetrics}. */
@NullMarked
package io.millrace.micrometer;

import org.jspecify.annotations.NullMarked;
