package io.millrace.internal.worker;

/** How workers and submitters call on the parts that watch over them. None of these calls runs user code. */
public interface Wakeups {
    /** Sees to it that the supervisor is awake, since work waits or the pool has grown. */
    void supervise();

    /** Cuts the supervisor's pause between two ticks short. */
    void tickNow();

    /** Like {@link #tickNow}, unless workers finish tasks so often that they will reach the urgent one first. */
    void tickNowForUrgentWork();

    boolean isWatchdogAsleep();

    /** Sees to it that the watchdog is awake, since the pool is in use. */
    void wakeWatchdog();

    /** For a worker that has just started: has the watchdog tell the observers. */
    void workerStarted();

    /** For a worker that has just begun to wait for a future, which may have completed a deadlock. */
    void checkForDeadlock();
}
