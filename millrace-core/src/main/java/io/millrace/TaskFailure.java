package io.millrace;

/**
 * A failure that would otherwise go unseen, as given to {@link PoolBuilder#onFailure}.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface TaskFailure extends TaskInfo {
    /** Why the pool reports a failure. */
    enum Kind {
        /** A task without a future, or one run of a periodic task, threw. */
        THROWN,
        /** A task without a future, or one run of a periodic task, passed its queue or run timeout. */
        EXPIRED,
        /** A future failed and was never read. */
        UNREAD,
        /** A task never started, because {@code close()} was interrupted. */
        NEVER_STARTED
    }

    /** {@return why this failure is reported} */
    Kind kind();

    /**
     * Gives the very object that was thrown, or the pool's own exception for a task that it ended.
     *
     * <p>An {@link Kind#UNREAD} failure may come as a copy that prints like the original, if the original was collected
     * with its future. That happens to an exception whose fields could refer to that future, and to the oldest when
     * more than 4,096 are unread; the latter keep only their type and message.
     *
     * @return the failure
     */
    Throwable cause();

    /** {@return whether this was the last run of a periodic task, which will not run again} */
    default boolean endedSchedule() {
        return false;
    }
}
