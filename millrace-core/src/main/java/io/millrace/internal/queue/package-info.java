/** Concurrent queues of opaque elements. Nothing here knows of pools or tasks. */
@NullMarked
package io.millrace.internal.queue;

import org.jspecify.annotations.NullMarked;
