package io.millrace.cli.recording;

import io.millrace.Priority;

/**
 * One task of a service. Times are in nanoseconds.
 *
 * @param tenant the same for tasks of one tenant; 0 for none
 * @param weight how many tasks it stands for
 * @param submitted counted from the recording's start
 * @param running negative if it was refused
 * @param computing negative if it was not measured, and so is {@code blocked}
 */
public record SeenTask(
        Kind kind, int tenant, int weight, long submitted, long waiting, long running, long computing, long blocked) {

    /**
     * What the service says of a task.
     *
     * @param group empty for none
     */
    public record Kind(String name, Priority priority, String group) {}

    boolean ran() {
        return running >= 0;
    }

    boolean isMetered() {
        return computing >= 0;
    }
}
