package io.millrace.cli.recording;

import java.util.List;
import java.util.Map;

/**
 * What was seen of one pool.
 *
 * @param settings the pool's, as its monitor writes them
 * @param tasks with some that were submitted before the recording began or after it ended
 * @param counts the pool's own counts for the same time
 * @param caughtUp true if the tasks that were submitted in the time had all left the queue when watching ended
 */
public record Recording(
        String pool,
        Map<String, String> settings,
        List<Group> groups,
        long duration,
        List<SeenTask> tasks,
        Counts counts,
        boolean caughtUp) {

    /** One of the pool's groups. The names are those of the monitor's bean. */
    public record Group(String name, Map<String, String> settings, boolean virtualThreads) {}

    /**
     * Numbers of tasks.
     *
     * @param ran those that returned or threw
     * @param failed those that threw
     * @param neverRan those that expired, or were shed or dropped
     * @param queueGrowth how many more waited at the end
     */
    public record Counts(long ran, long failed, long refused, long neverRan, long queueGrowth) {
        long offered() {
            return ran + refused + neverRan + queueGrowth;
        }
    }

    /** The tasks that were submitted during the recording. */
    List<SeenTask> arrivals() {
        return tasks.stream()
                .filter(task -> task.submitted() >= 0 && task.submitted() < duration)
                .toList();
    }
}
