/** One task's state, its future, and the stages that follow it. */
@NullMarked
package io.millrace.internal.task;

import org.jspecify.annotations.NullMarked;
