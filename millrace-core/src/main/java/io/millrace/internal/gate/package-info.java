/** Holds a task back until the earlier tasks of its key have run. */
@NullMarked
package io.millrace.internal.gate;

import org.jspecify.annotations.NullMarked;
