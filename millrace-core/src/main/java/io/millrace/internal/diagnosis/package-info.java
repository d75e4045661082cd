/**
 * The rules that turn the evidence about a pool into findings. Each rule drafts the signs of trouble that it sees,
 * {@code Memory} keeps them steady, and {@code Causes} folds effects into their causes. They know nothing of the engine
 * and read no clock, so they are tested without threads.
 */
@NullMarked
package io.millrace.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
