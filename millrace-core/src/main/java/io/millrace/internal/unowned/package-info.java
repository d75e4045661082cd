/** The executor behind {@link io.millrace.TaskPool#unowned()}, built on the public API alone. */
@NullMarked
package io.millrace.internal.unowned;

import org.jspecify.annotations.NullMarked;
