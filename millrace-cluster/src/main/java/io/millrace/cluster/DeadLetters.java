package io.millrace.cluster;

import io.millrace.TaskRejectedException;
import java.util.Collection;
import java.util.List;

/**
 * A cluster's tasks that ended without a result. Each method asks the broker, and throws {@link ClusterException} if it
 * cannot be reached. Removing letters reads them all, so pass many at a time.
 */
public interface DeadLetters {
    /** {@return how many there are} */
    long count();

    /**
     * Lists them, and leaves them where they are.
     *
     * @param limit the most to give; zero or more
     * @return the oldest, oldest first
     */
    List<DeadLetter> list(int limit);

    /**
     * Stores tasks again and removes their letters. Each keeps its id, key, priority and run timeout, gets all its
     * attempts again, and goes behind the tasks that wait. It has no future. Repeating a call runs nothing twice.
     *
     * @param letters from {@link #list}
     * @return how many letters were removed
     * @throws TaskRejectedException if a backlog is full; the letters before that one were sent
     */
    int resend(Collection<DeadLetter> letters);

    /**
     * Removes letters for good.
     *
     * @param letters from {@link #list}
     * @return how many were still there
     */
    int discard(Collection<DeadLetter> letters);
}
