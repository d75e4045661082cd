package io.millrace;

import org.jspecify.annotations.Nullable;

/**
 * Sees tasks start, end and be refused. Calls come from many threads at once. What a listener throws is logged, and
 * changes no task's outcome.
 */
public interface TaskListener {
    /**
     * Called on the thread that is about to run a task.
     *
     * @param task the task
     */
    default void onStart(TaskInfo task) {}

    /**
     * Called on the thread that ran a task, before its future completes.
     *
     * @param task the same object that {@link #onStart} was given
     * @param failure what the task threw, or null if it returned
     */
    default void onEnd(TaskInfo task, @Nullable Throwable failure) {}

    /**
     * Called on the submitter's thread when a task is refused, by an exception or by {@code false}.
     *
     * @param task the task
     * @param reason why it was refused
     */
    default void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {}
}
