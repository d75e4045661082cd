package io.millrace;

import java.util.Optional;

/**
 * What a pool knows of a task.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface TaskInfo {
    /** {@return the name of the pool} */
    String poolName();

    /** {@return the name given with {@link Submitter#withName}, or else that of the task's class} */
    String taskName();

    /** {@return the task's priority} */
    Priority priority();

    /** {@return the name of its {@link TaskGroup}, if it is in one} */
    default Optional<String> groupName() {
        return Optional.empty();
    }
}
