/** A pool's settings, state and threads, and small tools for waiting. It uses no other layer. */
@NullMarked
package io.millrace.internal.support;

import org.jspecify.annotations.NullMarked;
