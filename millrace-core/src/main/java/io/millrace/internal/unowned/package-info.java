/** The executor behind {@link io.millrace.TaskPool#unowned()}, built on the public API and on {@code StandIn}. */
@NullMarked
package io.millrace.internal.unowned;

import org.jspecify.annotations.NullMarked;
