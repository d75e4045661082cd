package io.millrace;

/** A failure that would otherwise go unseen, as given to {@link PoolBuilder#onFailure}. */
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

    /** {@return the very object that was thrown, or the pool's own exception for a task that it ended} */
    Throwable cause();
}
