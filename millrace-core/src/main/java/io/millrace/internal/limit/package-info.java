/** The rules of a group: its share of time, its rate, and a limit that finds itself. Nothing here reads a clock or knows of threads. */
@NullMarked
package io.millrace.internal.limit;

import org.jspecify.annotations.NullMarked;
