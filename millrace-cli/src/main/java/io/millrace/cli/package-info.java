/** The {@code millrace} command. Each subcommand has a package of its own. */
@NullMarked
package io.millrace.cli;

import org.jspecify.annotations.NullMarked;
