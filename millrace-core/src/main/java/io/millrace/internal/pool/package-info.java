/**
 * Builds a pool from the other layers, and implements the API by calling on them.
 *
 * <p>A thread that holds one of these locks takes only those after it:
 *
 * <ol>
 *   <li>{@code Reconfiguration}, under which the user's change to the builder runs;
 *   <li>the queue of resizes in {@code Observers}, under which observers are told of them;
 *   <li>{@code ExitWatch}, then {@code DiagnosisSampler}, then {@code StatsReader}, then {@code DeadlockBreaker};
 *   <li>the lock for firing in {@code Timers};
 *   <li>{@code RunState};
 *   <li>the wheel's lock in {@code Timers};
 *   <li>a {@code Scope}, or a {@code KeyQueue};
 *   <li>the idle lock in {@code IdleWorkers};
 *   <li>a {@code Lane}, then {@code Outboxes};
 *   <li>any other, such as that of {@code CallbackExecutor}, {@code Supervisor} or {@code Observers}.
 * </ol>
 *
 * No other user code runs under a lock, but for a key's {@code equals}.
 */
@NullMarked
package io.millrace.internal.pool;

import org.jspecify.annotations.NullMarked;
