/** What every subcommand needs to talk to a person: a status line, tables, safe text and errors. */
@NullMarked
package io.millrace.cli.terminal;

import org.jspecify.annotations.NullMarked;
