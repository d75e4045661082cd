/** The scheduler. {@link io.millrace.internal.engine.Engine} lists its parts. */
@NullMarked
package io.millrace.internal.engine;

import org.jspecify.annotations.NullMarked;
