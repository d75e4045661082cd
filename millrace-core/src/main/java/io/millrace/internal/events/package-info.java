/** Calls the user's code that watches a pool: listeners, observers, context propagators and the failure handler. */
@NullMarked
package io.millrace.internal.events;

import org.jspecify.annotations.NullMarked;
