/** {@code millrace tune}: searches for pool settings that meet a latency goal. */
@NullMarked
package io.millrace.cli.tune;

import org.jspecify.annotations.NullMarked;
