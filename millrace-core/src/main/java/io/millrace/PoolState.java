package io.millrace;

/** Where a pool is in its life. States only move forward. */
public enum PoolState {
    /** Accepts tasks. A paused pool is still running. */
    RUNNING,
    /** Runs what it has accepted, and accepts only the continuations of that work. */
    DRAINING,
    /** Starts nothing more, and waits for running tasks to end. */
    STOPPING,
    /** Has no task left. */
    TERMINATED
}
