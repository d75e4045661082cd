package io.millrace.internal.sizing;

/**
 * What a pool looked like at one moment.
 *
 * @param now the time in nanoseconds
 * @param base the workers that may always run: one a core, within the pool's limits
 * @param target the workers that may run at present
 * @param active the workers that are awake, less those that have declared a wait and been replaced
 * @param blocked the active workers that cannot use a CPU
 * @param linedUp the blocked workers that wait at a lock, or for the same thing as another worker
 * @param longRunning the active workers that are not blocked, and have been in one task for half a second
 * @param queued the tasks that could start now if there were a thread for them
 * @param finished the tasks that have ever run to their end
 */
public record LoadSample(
        long now,
        int base,
        int target,
        int active,
        int blocked,
        int linedUp,
        int longRunning,
        long queued,
        long finished) {

    int runnable() {
        return active - blocked;
    }
}
