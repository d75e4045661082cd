/** Reads a pool's stats, and samples it for diagnosis. */
@NullMarked
package io.millrace.internal.inspect;

import org.jspecify.annotations.NullMarked;
