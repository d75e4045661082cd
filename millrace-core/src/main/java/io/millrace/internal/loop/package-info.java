/** The parts of a parallel loop that know nothing of pools: its range, its chunks and what they cost. */
@NullMarked
package io.millrace.internal.loop;

import org.jspecify.annotations.NullMarked;
