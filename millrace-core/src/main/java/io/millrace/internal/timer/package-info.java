/** A timer wheel that is given the time. Nothing here knows of threads or pools. */
@NullMarked
package io.millrace.internal.timer;

import org.jspecify.annotations.NullMarked;
