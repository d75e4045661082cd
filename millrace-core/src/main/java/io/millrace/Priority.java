package io.millrace;

/** How urgent a task is. Each priority has its own queue and its own capacity. */
public enum Priority {
    /** Taken before other waiting work, and given a spare thread when every worker is in a long task. */
    HIGH,
    /** The priority of a task that names none. */
    NORMAL,
    /** Taken when nothing else waits, or once it has waited past {@link PoolBuilder#aging}. */
    LOW
}
