package io.millrace;

import java.util.Optional;
import java.util.OptionalInt;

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

    /**
     * Tells {@linkplain Submitter#withTenant tenants} apart, without keeping or naming them. Only what a
     * {@link PoolObserver} is given has it.
     *
     * @return the hash code of the task's tenant; empty if it has none
     */
    default OptionalInt tenantHash() {
        return OptionalInt.empty();
    }
}
