/** Holds a task back until its group may run it: limits, rates, tenants' turns, and the sharing of threads. */
@NullMarked
package io.millrace.internal.group;

import org.jspecify.annotations.NullMarked;
