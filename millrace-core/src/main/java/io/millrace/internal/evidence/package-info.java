/**
 * What is known of a pool and its threads, as plain values, and how that is kept from one sample to the next. It knows
 * the API's value types and nothing of the engine, and it reads no clock.
 */
@NullMarked
package io.millrace.internal.evidence;

import org.jspecify.annotations.NullMarked;
