/** Turns the tasks that a service was seen to run into a scenario. */
@NullMarked
package io.millrace.cli.recording;

import org.jspecify.annotations.NullMarked;
