/** Waits for a future, and breaks the deadlocks that such waits can make. */
@NullMarked
package io.millrace.internal.join;

import org.jspecify.annotations.NullMarked;
