package io.millrace.internal.unowned;

/** What an unowned executor needs of its pool beyond the public API. */
public interface Lender {
    /** Has the submitters that wait for room ask their {@link StandIn} again. */
    void wakeRoomWaiters();

    /**
     * Gives a way to interrupt the task that the current thread is running, and no task that later runs on top of it.
     * It must not be used once that task has returned.
     */
    Runnable interrupterOfCurrentTask();

    /**
     * Whether all that is left in the pool is held up by a task that called {@code System.exit}. To be asked again and
     * again while the JVM exits.
     *
     * @param presume whether tasks that have long waited for something unknown count as held up
     */
    boolean isHeldUpByExit(boolean presume);
}
