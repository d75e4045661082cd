/** Accepts a task or refuses it, and has submitters wait for room. */
@NullMarked
package io.millrace.internal.admission;

import org.jspecify.annotations.NullMarked;
