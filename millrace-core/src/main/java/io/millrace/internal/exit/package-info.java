/** What can be known of a JVM that is on its way out. */
@NullMarked
package io.millrace.internal.exit;

import org.jspecify.annotations.NullMarked;
