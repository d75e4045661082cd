/** Who runs what next: the workers, and the queues from which they take tasks. */
@NullMarked
package io.millrace.internal.worker;

import org.jspecify.annotations.NullMarked;
