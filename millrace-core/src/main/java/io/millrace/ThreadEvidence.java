package io.millrace;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A thread that a {@link Finding} points at: a worker in a task, or the owner of a lock that a worker waits for.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface ThreadEvidence {
    /** {@return the name of the thread} */
    String threadName();

    /** {@return the id of the thread} */
    long threadId();

    /** {@return the state of the thread} */
    Thread.State state();

    /**
     * {@return the name given with {@link Submitter#withName}, or else the task's outermost method; empty if the thread
     * is not one of this pool's workers}
     */
    Optional<String> taskName();

    /** {@return how long the task has run, at least; zero if the thread is not one of this pool's workers} */
    Duration runningFor();

    /** {@return the lock, latch or future that the thread waits for} */
    Optional<String> lock();

    /** {@return the name of the thread that holds that lock} */
    Optional<String> lockOwner();

    /** {@return the innermost 128 frames, innermost first, without those of the pool beneath the task} */
    List<StackTraceElement> stack();
}
