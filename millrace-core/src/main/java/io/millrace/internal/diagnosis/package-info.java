/**
 * The rules that turn snapshots of a pool into findings. They know the API's value types and nothing of the engine, and
 * they read no clock, so they are tested without threads.
 */
@NullMarked
package io.millrace.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
