package io.millrace;

/**
 * Watches a pool for monitoring, through {@link TaskPool#observe}. Unlike a {@link TaskListener} it can be added to a
 * live pool, and it costs little at any rate, because it is shown a sample of the tasks.
 *
 * <p>Calls come from many threads at once, under none of the pool's locks, and should be quick. What an observer throws
 * is logged (like failures are counted), and changes no task's outcome.
 */
public interface PoolObserver {
    /**
     * Called on the thread that ran a task, before its future completes. Every task is timed up to about 8,000 a second
     * of one priority. Above that, tasks are chosen at random as they are submitted, whatever they will go on to do, so
     * sums and percentiles that use {@link TaskTiming#weight()} have no bias.
     *
     * @param timing the task and its times
     */
    default void onTiming(TaskTiming timing) {}

    /**
     * Called on the thread that is about to run a task that is timed. {@link #onTiming} follows on the same thread, so an
     * observer can read that thread's own clocks around the task. Pairs nest where one task runs inside another.
     */
    default void onTimingStart() {}

    /**
     * Called on the submitter's thread for each task that is refused, by an exception or by {@code false}.
     *
     * @param task the task
     * @param reason why it was refused
     */
    default void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {}

    /**
     * Called for each worker that starts or ends, on one of the pool's threads. No task waits for it.
     *
     * @param resize the change, which is by one
     */
    default void onResize(Resize resize) {}

    /** Called once, as the pool terminates and before {@code close()} returns; at once if it already has terminated. */
    default void onTerminated() {}

    /**
     * Called when a group has been declared, on the thread that declared it.
     *
     * @param group the new group
     */
    default void onGroup(TaskGroup group) {}
}
