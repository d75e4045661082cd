package io.millrace.internal.unowned;

/** What an unowned executor needs of its pool beyond the public API. */
public interface Lender {
    /** Has the submitters that wait for room ask their {@link StandIn} again. */
    void wakeRoomWaiters();

    /**
     * Whether all that is left in the pool is held up by a task that called {@code System.exit}. To be asked again and
     * again while the JVM exits.
     *
     * @param presume whether tasks that have long waited for something unknown count as held up
     */
    boolean isHeldUpByExit(boolean presume);
}
