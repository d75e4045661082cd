/** What is measured: the rows, their workloads, the pools and the targets. Nothing here knows of JMH. */
@NullMarked
package io.millrace.bench.rows;

import org.jspecify.annotations.NullMarked;
