package io.millrace.internal.evidence;

/** What keeps a workload's next task from starting. */
public enum Holdup {
    NONE,
    THREAD,
    /** Every waiting task is behind an earlier one of its key. */
    KEY,
    LIMIT,
    TENANT_LIMIT,
    RATE,
    PAUSE;

    /** Whether it is one of the limits that a group is given. */
    public boolean isGroupLimit() {
        return this == LIMIT || this == TENANT_LIMIT || this == RATE;
    }
}
