package io.millrace.internal.sizing;

/**
 * The workers that queue for one thing.
 *
 * @param longestWait for how many nanoseconds the first of them has waited
 * @param stillNanos how long it is since the line formed, or a task that had stood in it ended
 */
public record Line(Kind kind, int length, long longestWait, long stillNanos) {
    /** What they queue for. */
    public enum Kind {
        /** Something that a pool lends, such as a connection. */
        LOAN,
        /** Anything else for which they wait only so long. */
        TIMED,
        LOCK,
        /** That is mostly for a permit, but a semaphore may also count arrivals. */
        SEMAPHORE,
        /** A condition or a queue. It may be a task that has yet to start that ends the wait. */
        SIGNAL,
        /** The same, where no worker can be holding what they wait for, and none gives up. */
        CONSUMERS
    }

    /** Whether a task can fail by waiting too long in it. */
    boolean canTimeOut() {
        return kind == Kind.LOAN || kind == Kind.TIMED;
    }
}
