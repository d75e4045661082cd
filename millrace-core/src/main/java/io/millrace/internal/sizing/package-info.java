/** Rules from load figures to decisions. Nothing here reads a clock or knows of threads. */
@NullMarked
package io.millrace.internal.sizing;

import org.jspecify.annotations.NullMarked;
