/**
 * Percentiles, JMX and Flight Recorder events for every pool. Having this module on the class path is all that it takes;
 * {@link io.millrace.monitor.Monitor#of} reads the same figures from code.
 */
@NullMarked
package io.millrace.monitor;

import org.jspecify.annotations.NullMarked;
