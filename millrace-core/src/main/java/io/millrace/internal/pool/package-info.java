/**
 * Builds a pool from the other layers, and implements the API by calling on them.
 *
 * <p>This is the order of a pool's locks. A thread that holds one takes only those after it.
 *
 * <ol>
 *   <li>{@code Reconfiguration} or {@code GroupDirectory}, under which the user's change to the builder runs;
 *   <li>the queue of resizes in {@code Observers}, under which observers are told of them;
 *   <li>{@code ExitWatch}, then {@code DiagnosisSampler}, then {@code StatsReader} or {@code GroupStatsReader}, then
 *       {@code DeadlockBreaker};
 *   <li>{@code Timers.firing};
 *   <li>{@code RunState};
 *   <li>a {@code Permit}, then {@code Groups}, then {@code VirtualThreads};
 *   <li>{@code Timers.lock}, which guards the wheel;
 *   <li>a {@code Scope}, a {@code StructuredScope} or a {@code KeyQueue};
 *   <li>the idle lock, in {@code IdleWorkers};
 *   <li>a {@code Group}, then its {@code GroupQueue};
 *   <li>a priority's main {@code Lane}, then a side lane, then {@code Outboxes};
 *   <li>a {@code Stage}, then a {@code FutureWaiters};
 *   <li>{@code FailureReporter}, then {@code UnreadFailures};
 *   <li>{@code Observers} itself, or an {@code InterruptibleRun};
 *   <li>any other, under which no further lock is taken.
 * </ol>
 *
 * <p>User code runs under the first two, and may call the pool from there. Under the rest, the only user code is a
 * key's {@code equals} and {@code compareTo} (under its {@code KeyQueue}), the logger if those throw, and whatever
 * {@link Thread#interrupt} runs (under that thread's {@code TaskStack}).
 */
@NullMarked
package io.millrace.internal.pool;

import org.jspecify.annotations.NullMarked;
