/** The pool and its settings. Start at {@link io.millrace.TaskPool}. */
@NullMarked
package io.millrace;

import org.jspecify.annotations.NullMarked;
