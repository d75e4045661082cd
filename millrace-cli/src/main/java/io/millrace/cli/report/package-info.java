/** Shows the results of a load test as text, JSON or a web page. */
@NullMarked
package io.millrace.cli.report;

import org.jspecify.annotations.NullMarked;
