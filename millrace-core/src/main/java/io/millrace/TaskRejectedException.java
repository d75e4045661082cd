package io.millrace;

import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** A pool refused a task, which will not run. The message says why, with the pool's name and state. */
public class TaskRejectedException extends RejectedExecutionException {
    private static final long serialVersionUID = 1L;

    /** Why a task was refused. */
    public enum Reason {
        /** The queue was full, and the submission could not wait. */
        QUEUE_FULL,
        /** The queue stayed full for as long as the submitter could wait. */
        TIMED_OUT,
        /** The submitter was interrupted while it waited for room. Its interrupt status is still set. */
        INTERRUPTED,
        /** The pool has been shut down. */
        SHUT_DOWN,
        /** The pool has no worker and could not start one. The cause says why. */
        NO_THREAD,
        /** A fixed ceiling was reached: that of pending timers, or of tasks accepted beyond the capacity. */
        LIMIT_REACHED,
        /**
         * A {@link ContextPropagator} threw during {@link Submitter#executeAll}. The call throws what the propagator
         * threw, with a suppressed {@link BatchRejectedException} that has this reason.
         */
        PROPAGATOR_FAILED
    }

    /** The name of the pool. */
    private final String poolName;

    /** The state of the pool at the refusal. */
    private final PoolState poolState;

    /** Why the task was refused. */
    private final Reason reason;

    /**
     * Creates the exception.
     *
     * @param message the whole message
     * @param poolName the name of the pool
     * @param poolState the state of the pool
     * @param reason why the task was refused
     * @param cause what led to the refusal, if anything did
     */
    public TaskRejectedException(
            @Nullable String message, String poolName, PoolState poolState, Reason reason, @Nullable Throwable cause) {
        super(message, cause);
        this.poolName = poolName;
        this.poolState = poolState;
        this.reason = reason;
    }

    /** {@return the name of the pool} */
    public String poolName() {
        return poolName;
    }

    /** {@return the state of the pool at the refusal} */
    public PoolState poolState() {
        return poolState;
    }

    /** {@return why the task was refused} */
    public Reason reason() {
        return reason;
    }
}
