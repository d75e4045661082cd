package io.millrace;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A thread pool that steals work, honours priorities, bounds its queue, sizes itself and never loses a task.
 *
 * <pre>{@code
 * try (TaskPool pool = TaskPool.builder("orders").build()) {
 *     TaskFuture<Order> order = pool.submit(() -> load(id));
 *     pool.withPriority(Priority.HIGH).execute(this::reply);
 *     pool.withKey(customerId).execute(() -> apply(event));
 * }
 * }</pre>
 *
 * <p>Every submission ends in exactly one way: it runs once, is refused, is cancelled, expires, is handed back at
 * shutdown, or is dropped by a rule that the user chose. All methods are thread-safe.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface TaskPool extends Submitter, ScheduledExecutorService, AutoCloseable {
    /**
     * Begins a pool.
     *
     * @param name shown in thread names, errors and metrics; need not be unique
     * @return a builder with the default settings
     */
    static PoolBuilder builder(String name) {
        return new PoolBuilder(name);
    }

    @Override
    <T extends @Nullable Object> TaskFuture<T> submit(Callable<T> task);

    @Override
    TaskFuture<?> submit(Runnable task);

    @Override
    <T extends @Nullable Object> TaskFuture<T> submit(Runnable task, T result);

    /**
     * Declares a group: a share of this pool with its own limit, rate, weight and queue. A pool can have up to 4,096; for
     * customers or other things that come and go, use {@linkplain #withTenant tenants}.
     *
     * @param name the group's name
     * @param settings edits a builder that holds the default settings
     * @return the group
     * @throws IllegalArgumentException for a bad setting, a name that is taken, or one group too many
     */
    TaskGroup group(String name, Consumer<GroupBuilder> settings);

    /**
     * Finds a group that has been declared.
     *
     * @param name the group's name
     * @return the group
     * @throws IllegalArgumentException if there is none of that name
     */
    TaskGroup group(String name);

    /** {@return the groups, in the order in which they were declared} */
    List<TaskGroup> groups();

    /** {@return the current settings} */
    PoolConfig config();

    /**
     * Changes threads, keep-alive, sizing, capacity, overflow policy, aging, shedding or the settings of diagnosis: all
     * of the change applies, or none. Growing starts waiting work at once. Shrinking interrupts nothing, and takes effect
     * as tasks end. A capacity lowered beneath the backlog drops nothing, and admits nothing until the backlog is
     * beneath it.
     *
     * @param change edits a builder that holds the current settings
     * @throws IllegalArgumentException for a bad value, or a setting that is fixed once the pool is built
     */
    void reconfigure(Consumer<PoolBuilder> change);

    /** {@return the gauges and counters as they are now} */
    PoolStats stats();

    /**
     * Says what is wrong with the pool, where, and what to do about it. It waits for nothing, and may be called from
     * any thread in any state. It takes stacks, which stops the JVM for a moment, only at a sign of trouble.
     *
     * @return the findings, of which a healthy pool has none; {@code toString} gives a report
     */
    Diagnosis diagnose();

    /**
     * Lists the tasks that have not ended: those that run, the longest first; those that wait, the longest first; and
     * the timers, the soonest first. A running task without a name is called after the outermost method of its stack,
     * which stops the JVM for a moment.
     *
     * @param limit the most to list of each of the three, from 1 to 10,000
     * @return the tasks, which may have moved on by the time that it returns
     */
    List<ListedTask> listTasks(int limit);

    /**
     * Cancels a task that {@link #listTasks} has listed, as {@code cancel(true)} on its future would. One that waits never
     * starts, one that runs is interrupted, and a periodic one ends its schedule. A running task keeps its thread and its
     * key until it returns, and an interrupt does not end a read from a socket.
     *
     * <p>A task from {@code execute}, and a timer that runs once, may get a new id as they move on to another state.
     *
     * @param id its {@link ListedTask#id}
     * @return false if no task has that id any more, or it is not {@linkplain ListedTask#cancellable cancellable}
     */
    boolean cancelTask(long id);

    /**
     * Has findings sent to a subscriber while the trouble lasts. While the pool is in use it is examined about once a
     * second, on a helper thread. A slow subscriber delays other findings and the pool's termination, but no task.
     *
     * @param quietPeriod how long a finding of the same kind and subject is held back after one was sent
     * @param subscriber what it throws is logged
     * @return a way to end the subscription
     */
    Subscription onFinding(Duration quietPeriod, Consumer<? super Finding> subscriber);

    /**
     * Has an observer told of task times, refusals, resizes and termination, from now on.
     *
     * @param observer the observer
     * @return a way to end the subscription
     */
    Subscription observe(PoolObserver observer);

    /** {@return the latest changes in the number of workers, oldest first; at most 128} */
    List<Resize> resizes();

    /** {@return where the pool is in its life} */
    PoolState state();

    /**
     * Declares that the current task is about to block, so that another worker can take its place, whatever the {@link
     * Sizing}. That happens at once, except that {@link Sizing#adaptive()} replaces more than one worker a core only as it
     * would any that are blocked: with care for lines and memory. On a thread that is not this pool's worker it does nothing.
     *
     * <pre>{@code
     * try (Blocking io = pool.blocking()) {
     *     return socket.getInputStream().read();
     * }
     * }</pre>
     *
     * @return the section, to be closed when the blocking is over
     */
    Blocking blocking();

    /**
     * Holds back the start of tasks. Running tasks go on, and submissions are accepted up to the capacity. Shutdown
     * ends the pause, and after it this does nothing.
     */
    void pause();

    /** Lets tasks start again after {@link #pause()}. */
    void resume();

    /** {@return whether starts are held back} */
    boolean isPaused();

    /**
     * Waits until no task runs or waits to start. Timers not yet due do not count.
     *
     * @param timeout how long to wait
     * @return false if the time ran out first
     * @throws InterruptedException if the caller is interrupted
     * @throws IllegalStateException if called by the pool's own worker, which would wait for itself
     */
    boolean awaitIdle(Duration timeout) throws InterruptedException;

    /**
     * Begins to drain, without waiting. Queued tasks and their continuations run, one-shot timers still fire, and
     * periodic ones are cancelled. New tasks are refused, and so are submitters that wait for room.
     */
    @Override
    void shutdown();

    /**
     * Stops the pool: interrupts running tasks, and cancels the futures of those not started, timers included.
     *
     * @return one entry for each task not started, which still does the task's work when it is run. A task that is a
     *     user's own {@code Future} is not cancelled.
     */
    @Override
    List<Runnable> shutdownNow();

    /**
     * Like {@link #shutdownNow()}, but lets running tasks finish without an interrupt.
     *
     * @return the tasks not started
     */
    List<Runnable> shutdownAfterRunning();

    /**
     * Like {@link #close()}, but once the grace has passed or the caller is interrupted, it stops the pool as
     * {@link #shutdownNow()} does, and returns without waiting further.
     *
     * @param grace how long to let the pool drain
     * @return what did not finish
     * @throws IllegalStateException if called by the pool's own thread, which would wait for itself
     */
    UnfinishedWork shutdownWithin(Duration grace);

    /**
     * Drains the pool and waits until its last thread has ended. Timers not yet due are cancelled, as are any set
     * meanwhile, and their number is logged. Called by the pool's own thread, it does not wait. If the caller is interrupted, it stops the pool,
     * reports the tasks that never started, keeps waiting, and returns with the interrupt status set.
     *
     * <p>In a shutdown hook it does not wait for a task that called {@code System.exit}, which never returns. Tasks
     * that cannot go on without that one are stopped and reported.
     */
    @Override
    void close();
}
