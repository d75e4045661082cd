/** Small programs to run. */
@NullMarked
package io.millrace.examples;

import org.jspecify.annotations.NullMarked;
