/** What a workload is, and how it is read from flags or YAML. Every time here is in nanoseconds. */
@NullMarked
package io.millrace.cli.scenario;

import org.jspecify.annotations.NullMarked;
