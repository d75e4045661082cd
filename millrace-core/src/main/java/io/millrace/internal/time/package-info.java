/** Timers and timeouts. */
@NullMarked
package io.millrace.internal.time;

import org.jspecify.annotations.NullMarked;
