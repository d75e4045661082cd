package io.millrace.internal.sizing;

/**
 * The workers that queue for one thing.
 *
 * @param stillNanos how long it is since the line formed, or a task that had stood in it ended
 */
public record Line(Kind kind, int length, long stillNanos) {
    /** What they queue for. */
    public enum Kind {
        /** Something that a pool lends, such as a connection. */
        LOAN,
        /** A lock, or anything else for which they wait only so long. */
        PERMIT,
        /** A semaphore, with no time limit. That is mostly a permit, but it may be counting arrivals. */
        SEMAPHORE,
        /** A condition or a queue, with no time limit. It may be a task that has yet to start that ends the wait. */
        SIGNAL
    }
}
