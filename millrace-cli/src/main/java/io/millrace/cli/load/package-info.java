/** {@code millrace load}: one workload on several pools, side by side. */
@NullMarked
package io.millrace.cli.load;

import org.jspecify.annotations.NullMarked;
