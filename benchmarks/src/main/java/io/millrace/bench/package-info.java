/** The benchmark command: runs rows under JMH, one pool to a JVM, and reports ratios. */
@NullMarked
package io.millrace.bench;

import org.jspecify.annotations.NullMarked;
