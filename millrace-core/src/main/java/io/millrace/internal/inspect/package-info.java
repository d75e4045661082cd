/** Reads a pool's stats, samples it for diagnosis, and lists and cancels its tasks. */
@NullMarked
package io.millrace.internal.inspect;

import org.jspecify.annotations.NullMarked;
