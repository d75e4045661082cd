package io.millrace.graph;

/** Where a node stands in one run. */
public enum NodeState {
    /** Waits for its dependencies or for a worker. */
    WAITING,
    /** Has started and not ended. */
    RUNNING,
    /** Returned a result, or is an input. */
    SUCCEEDED,
    /** Threw, or was refused by the pool. */
    FAILED,
    /** Will never start: something that it depends on failed, or the run was stopped. */
    CANCELLED
}
