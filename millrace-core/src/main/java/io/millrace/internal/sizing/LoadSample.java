package io.millrace.internal.sizing;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a pool looked like at one moment.
 *
 * @param now the time in nanoseconds
 * @param base the workers that may always run: one a core, within the pool's limits
 * @param max the most workers that the pool may have
 * @param target the workers that may run at present
 * @param active the workers that are awake, less those that have declared a wait and been replaced
 * @param blocked the active workers that cannot use a CPU
 * @param longRunning the active workers that are not blocked, and have computed in one task for
 *     {@link AdaptiveSizing#LONG_TASK_NANOS}
 * @param searching the active workers that have no task
 * @param queued the tasks that could start now if there were a thread for them
 * @param arrived the tasks that have ever been queued, timers apart
 * @param finished the tasks that have ever run to their end
 * @param failed the tasks that have ever thrown
 * @param waits what the blocked workers wait for
 * @param usage how much is in use of each thing that can run out; empty if the pool has no reason to grow
 */
public record LoadSample(
        long now,
        int base,
        int max,
        int target,
        int active,
        int blocked,
        int longRunning,
        int searching,
        long queued,
        long arrived,
        long finished,
        long failed,
        Waits waits,
        List<Usage> usage) {

    int runnable() {
        return active - blocked;
    }

    /** Whether most blocked workers wait at a latch or a barrier, which none leaves until enough have come. */
    boolean isMeeting() {
        return waits.meeting() > 0 && 2 * waits.meeting() >= blocked;
    }

    /** The same moment with so many fewer blocked workers, and only these lines. */
    LoadSample without(int waiters, List<Line> lines) {
        return new LoadSample(
                now,
                base,
                max,
                target - waiters,
                active - waiters,
                blocked - waiters,
                longRunning,
                searching,
                queued,
                arrived,
                finished,
                failed,
                waits.with(lines),
                usage);
    }

    @Nullable
    Usage usageOf(Usage.Resource resource) {
        for (Usage each : usage) {
            if (each.resource() == resource) {
                return each;
            }
        }
        return null;
    }
}
