/** Finds the thread pools of any JVM in its thread dumps, and says what a few such samples show of each. */
@NullMarked
package io.millrace.cli.threads;

import org.jspecify.annotations.NullMarked;
