package io.millrace;

import java.time.Instant;

/**
 * One change in the number of a pool's workers. Changes in quick succession for one reason are recorded as one.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface Resize {
    /** Why the number of workers changed. */
    enum Reason {
        /** The pool was below its minimum. */
        MINIMUM,
        /** Work arrived and the pool was below one worker a core, or below what its sizing allows. */
        DEMAND,
        /** Workers were seen blocked while work waited. */
        BLOCKED_WORKERS,
        /** A worker waited on a future, or declared that it blocks. */
        WAITING_WORKER,
        /** Work waited behind long computations, or no task had started for a long time. */
        STALLED,
        /** The queue stayed above its high watermark. */
        HIGH_WATERMARK,
        /** The queue stayed below its low watermark. */
        LOW_WATERMARK,
        /** The queue was full. */
        QUEUE_FULL,
        /** A {@code HIGH} task waited while every worker was in a long task. */
        URGENT_WORK,
        /** A worker was idle for the keep-alive. */
        KEEP_ALIVE,
        /** The thread limits were changed. */
        RECONFIGURED,
        /** The pool shut down. */
        SHUTDOWN,
        /** A {@linkplain Submitter#asLongLived() long-lived} task got a thread of its own. */
        LONG_LIVED,
        /** A {@linkplain TaskGroup group} had work, and was below its limit. */
        GROUP_LIMIT
    }

    /** {@return when the change began} */
    Instant time();

    /** {@return the number of workers before} */
    int from();

    /** {@return the number of workers after} */
    int to();

    /** {@return why it changed} */
    Reason reason();
}
