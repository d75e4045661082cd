package io.millrace;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A way to give tasks to a pool: the {@link TaskPool} itself, or a view of it that adds options such as a priority.
 * Views are immutable, cheap and thread-safe, and they combine. A view can be given to any framework that takes an
 * {@link Executor}.
 *
 * <p>A submission that finds the queue full follows the pool's {@link Overflow} policy, and so may wait. One that is
 * refused throws {@link TaskRejectedException}. What a thread does before it submits a task happens-before the task,
 * which happens-before the completion of its future.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Submitter extends Executor {
    /**
     * Runs a task. What it throws goes to {@link PoolBuilder#onFailure}.
     *
     * @param task the task
     */
    @Override
    void execute(Runnable task);

    /**
     * Runs a task if there is room for it now. It never waits for room, and ignores the {@link Overflow} policy.
     *
     * @param task the task
     * @return false if the pool is full
     * @throws TaskRejectedException if the pool is shut down, or has no worker and cannot start one
     */
    boolean tryExecute(Runnable task);

    /**
     * Runs a task that gives a result.
     *
     * @param task the task
     * @param <T> the type of the result
     * @return its future
     */
    <T extends @Nullable Object> TaskFuture<T> submit(Callable<T> task);

    /**
     * Runs a task, with a future that tells when it ends.
     *
     * @param task the task
     * @return a future whose result is null
     */
    TaskFuture<?> submit(Runnable task);

    /**
     * Runs a task, with a future that gives a fixed result.
     *
     * @param task the task
     * @param result the future's result if the task returns
     * @param <T> the type of the result
     * @return its future
     */
    <T extends @Nullable Object> TaskFuture<T> submit(Runnable task, T result);

    /**
     * Runs a task that starts a non-blocking call. The task holds no thread once it has returned, but lasts until its
     * stage completes: so long it keeps its key and its place under a group's limit, and its run timeout runs. A draining
     * pool waits for it. What would interrupt a running task cancels the stage.
     *
     * @param task starts the call, and returns its stage
     * @param <T> the type of the result
     * @return a future with the stage's result or failure
     */
    <T extends @Nullable Object> TaskFuture<T> submitAsync(Callable<? extends CompletionStage<T>> task);

    /**
     * Submits one part of a divide-and-conquer job. A worker that joins it without a time limit runs it on its own
     * stack if nobody has started it, and otherwise helps with the parts that it has forked; so deep recursion needs no
     * extra threads. A fork may therefore see the joiner's locks and thread-locals.
     *
     * <p>Called by the pool's own worker, this is a {@linkplain #asContinuation() continuation}.
     *
     * @param task the part
     * @param <T> the type of the result
     * @return its future
     */
    <T extends @Nullable Object> TaskFuture<T> fork(Callable<T> task);

    /**
     * Like {@link #fork(Callable)}, for a part without a result.
     *
     * @param task the part
     * @return a future whose result is null
     */
    TaskFuture<?> fork(Runnable task);

    /**
     * Runs many tasks, in order of iteration. As many as there is room for are admitted in one step, and the rest
     * follow the {@link Overflow} policy.
     *
     * @param tasks the tasks; if one is null, none is accepted
     * @throws BatchRejectedException if a task is refused; it says which were accepted
     */
    void executeAll(Collection<? extends Runnable> tasks);

    /**
     * Runs an action for each index of a range, in parallel. Workers take it a chunk at a time, so uneven
     * work balances. If the loop is known to be very short, its caller may run some of it while it waits with no time
     * limit. The loop stops early when the action throws or the future is cancelled; after a failure, the
     * future completes only when no call of the action is still running. The loop is admitted as one
     * {@linkplain #fork(Callable) fork}, to which this view's key and timeouts apply.
     *
     * @param from the first index
     * @param to one past the last index; not less than {@code from}
     * @param action the action
     * @return a future for the whole loop, which fails with the first exception thrown
     */
    TaskFuture<@Nullable Void> forEach(int from, int to, IntConsumer action);

    /**
     * Like {@link #forEach(int, int, IntConsumer)}, over the elements of a list.
     *
     * @param items the elements; the list must not change until the loop ends
     * @param action the action
     * @param <T> the type of the elements
     * @return a future for the whole loop
     */
    <T extends @Nullable Object> TaskFuture<@Nullable Void> forEach(List<T> items, Consumer<? super T> action);

    /**
     * Runs a task after a delay, and never earlier. A timer is not subject to the queue's capacity; up to 16,777,216
     * can be pending. This view's key and queue timeout apply from the moment that it is due.
     *
     * @param task the task
     * @param delay the delay; any value is safe, and zero or less means now
     * @param unit the unit of the delay
     * @return a future whose result is null
     */
    ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit);

    /**
     * Like {@link #schedule(Runnable, long, TimeUnit)}, for a task that gives a result.
     *
     * @param task the task
     * @param delay the delay
     * @param unit the unit of the delay
     * @param <T> the type of the result
     * @return its future
     */
    <T extends @Nullable Object> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit);

    /**
     * Runs a task at a fixed rate. Runs never overlap. The task stops when it is cancelled, when the pool shuts down,
     * or when a run throws, which {@code onFailure} is told; see {@link Periodic} for other choices.
     *
     * @param task the task
     * @param initialDelay the delay before the first run
     * @param period the time from one run's due time to the next one's; more than zero
     * @param unit the unit of both times
     * @return a future that only ever fails or is cancelled
     */
    ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit);

    /**
     * Like {@link #scheduleAtFixedRate(Runnable, long, long, TimeUnit)}, with a fixed pause between runs.
     *
     * @param task the task
     * @param initialDelay the delay before the first run
     * @param delay the time from the end of one run to the start of the next; more than zero
     * @param unit the unit of both times
     * @return a future that only ever fails or is cancelled
     */
    ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit);

    /**
     * See {@link #schedule(Runnable, long, TimeUnit)}.
     *
     * @param task the task
     * @param delay the delay
     * @return a future whose result is null
     */
    default ScheduledFuture<?> schedule(Runnable task, Duration delay) {
        return schedule(task, nanos(delay), TimeUnit.NANOSECONDS);
    }

    /**
     * See {@link #schedule(Callable, long, TimeUnit)}.
     *
     * @param task the task
     * @param delay the delay
     * @param <T> the type of the result
     * @return its future
     */
    default <T extends @Nullable Object> ScheduledFuture<T> schedule(Callable<T> task, Duration delay) {
        return schedule(task, nanos(delay), TimeUnit.NANOSECONDS);
    }

    /**
     * See {@link #scheduleAtFixedRate(Runnable, long, long, TimeUnit)}.
     *
     * @param task the task
     * @param initialDelay the delay before the first run
     * @param period the time from one run's due time to the next one's
     * @return a future that only ever fails or is cancelled
     */
    default ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration initialDelay, Duration period) {
        return scheduleAtFixedRate(task, nanos(initialDelay), nanos(period), TimeUnit.NANOSECONDS);
    }

    /**
     * See {@link #scheduleWithFixedDelay(Runnable, long, long, TimeUnit)}.
     *
     * @param task the task
     * @param initialDelay the delay before the first run
     * @param delay the time from the end of one run to the start of the next
     * @return a future that only ever fails or is cancelled
     */
    default ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration initialDelay, Duration delay) {
        return scheduleWithFixedDelay(task, nanos(initialDelay), nanos(delay), TimeUnit.NANOSECONDS);
    }

    /**
     * Makes an open future that belongs to this pool, for work that is made of several tasks. The caller completes it.
     * If it is still open when the pool terminates, it is cancelled.
     *
     * @param <T> the type of the result
     * @return the future
     * @see #asPartOf
     */
    <T extends @Nullable Object> TaskFuture<T> newFuture();

    /**
     * Gives tasks a priority.
     *
     * @param priority the priority
     * @return the view
     */
    Submitter withPriority(Priority priority);

    /**
     * Gives tasks a name, for failure reports, listeners and monitoring.
     *
     * @param name the name
     * @return the view
     */
    Submitter withName(String name);

    /**
     * Orders tasks by a key. Tasks with equal keys run one at a time, in submission order whatever their priorities,
     * and each sees the writes of the one before. Different keys never wait on each other. A key's backlog counts
     * against the capacity, and an idle key holds no memory.
     *
     * @param key compared as in a {@link java.util.HashMap}
     * @return the view
     */
    Submitter withKey(Object key);

    /**
     * Says whose tasks these are. Tenants with waiting tasks take turns, within a group or on the pool, and tasks with no
     * tenant count as one more. When the queue is full, the tenant that has filled it meets the {@link Overflow} policy, and
     * the others still get in. Tenants need no set-up, and an idle one holds no memory.
     *
     * @param tenant compared as in a {@link java.util.HashMap}
     * @return the view
     * @see GroupBuilder#limitPerTenant
     */
    Submitter withTenant(Object tenant);

    /**
     * Limits how long tasks wait, counting any wait for room. One that has not started in time never runs, and gives
     * its place back; its future fails with {@link java.util.concurrent.TimeoutException}, or without one
     * {@code onFailure} is told. The task of a plain {@code CompletableFuture} hides its future, so it never expires.
     *
     * @param timeout more than zero
     * @return the view
     */
    Submitter withQueueTimeout(Duration timeout);

    /**
     * Limits how long tasks run. One that runs longer is interrupted, and its future fails with
     * {@link java.util.concurrent.TimeoutException}, or without one {@code onFailure} is told. It keeps its thread and
     * its key until it returns. The task of a plain {@code CompletableFuture} never expires.
     *
     * @param timeout more than zero
     * @return the view
     */
    Submitter withRunTimeout(Duration timeout);

    /**
     * Tries tasks again that throw, or that pass their run timeout. Between attempts a task keeps its key, and holds no
     * thread. Its future ends once, with the last failure and the earlier ones suppressed. Timeouts and the pool's counts
     * apply to each attempt. A task that is cancelled, shed or dropped, or that passes its queue timeout, is not retried.
     *
     * <p>Each run of a periodic task, each node of a graph and each index of a {@code forEach} has its own attempts. A
     * stage of a {@link CompletableFuture}, or a task that is a future itself, keeps its failure from the pool and so is
     * not retried.
     *
     * @param retry the policy, which replaces any given before
     * @return the view
     */
    Submitter withRetry(Retry retry);

    /** {@return the policy given to {@link #withRetry}, if there is one} */
    Optional<Retry> retry();

    /**
     * Changes how periodic tasks behave.
     *
     * @param choices the choices, which replace any made before
     * @return the view
     */
    Submitter withPeriodic(Periodic... choices);

    /**
     * Marks tasks as meant to run for long, as an accept loop is, so that {@link TaskPool#diagnose()} does not call them
     * slow or stuck. Their times are left out of percentiles.
     *
     * @return the view
     */
    Submitter asLongLived();

    /**
     * Marks tasks as continuing work that was already accepted, which it would be worse to abandon than to finish.
     * They never wait for room, and are never dropped or shed. They are accepted while the pool drains, and beyond its
     * capacity, by up to 4,194,304 tasks a priority.
     *
     * @return the view
     */
    Submitter asContinuation();

    /**
     * Marks tasks as parts of a larger piece of work. If the pool ends a part without running it, or at its run
     * timeout, {@code whole} is cancelled or failed in the same way as the part's own future would be. If
     * {@code whole} came from {@link #newFuture()}, a worker that waits for it runs its parts rather than deadlock.
     *
     * @param whole the future of the larger work
     * @return the view
     */
    Submitter asPartOf(CompletableFuture<?> whole);

    /**
     * Gives an executor for a framework that shuts down whatever it is given. Its tasks run on this pool, with this view's options, but its
     * shutdown and termination concern only the tasks sent through it.
     *
     * @return a new executor, with a life of its own
     */
    ScheduledExecutorService unowned();

    /**
     * Opens a scope, whose tasks have this view's options. The caller must close it.
     *
     * @return a new scope
     */
    TaskScope openScope();

    private static long nanos(Duration duration) {
        return TimeUnit.NANOSECONDS.convert(duration);
    }
}
