/**
 * {@code diagnose} and {@code top}, which look at the pools of another JVM. They read the monitor's beans as open data, and do not depend on it:
 * with {@code millrace-monitor} on this command's class path, it would watch the pools that {@code load} measures.
 */
@NullMarked
package io.millrace.cli.inspect;

import org.jspecify.annotations.NullMarked;
