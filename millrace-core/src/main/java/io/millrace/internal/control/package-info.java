/** The supervisor's tick: aging, sizing and shedding. */
@NullMarked
package io.millrace.internal.control;

import org.jspecify.annotations.NullMarked;
