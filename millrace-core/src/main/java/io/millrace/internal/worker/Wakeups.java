package io.millrace.internal.worker;

/**
 * The calls that workers and submitters make to higher layers: the supervisor, the watchdog and deadlock detection.
 * None of these calls runs user code.
 */
public interface Wakeups {
    /** Wakes the supervisor if it is asleep, and has it tick. */
    void supervise();

    /** Wakes the supervisor for work that waits with no free worker. It need not tick if that is soon gone. */
    void superviseBacklog();

    /** Cuts the supervisor's pause between two ticks short. */
    void tickNow();

    /** Like {@link #tickNow}, unless workers finish tasks so often that they will reach the urgent one first. */
    void tickNowForUrgentWork();

    boolean isWatchdogAsleep();

    /** Wakes the watchdog if it is asleep, because the pool is in use. */
    void wakeWatchdog();

    /** For a worker that has just started: has the watchdog tell the observers. */
    void workerStarted();

    /** For a worker that has just begun to wait for a future, which may have closed a cycle of waits. */
    void checkForDeadlock();
}
