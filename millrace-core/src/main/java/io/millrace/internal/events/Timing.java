package io.millrace.internal.events;

import io.millrace.Priority;
import io.millrace.TaskInfo;
import io.millrace.TaskTiming;
import java.util.Optional;
import java.util.OptionalInt;

/** The clock of a task that a {@link Sampler} chose. It passes from submitter to runner with the task. */
public final class Timing {
    private final int weight;
    private long waitingSince = System.nanoTime();
    private boolean timer;

    private record Times(
            String poolName,
            String taskName,
            Priority priority,
            Optional<String> groupName,
            OptionalInt tenantHash,
            long waitNanos,
            long runNanos,
            int weight,
            boolean isTimer)
            implements TaskTiming {}

    Timing(int weight) {
        this.weight = weight;
    }

    /** For a timer, whose wait began when it was due. */
    public Timing dueAgo(long nanos) {
        timer = true;
        waitingSince -= nanos;
        return this;
    }

    public void report(Observers observers, TaskInfo task, OptionalInt tenantHash, long startedAt) {
        long runNanos = System.nanoTime() - startedAt;
        observers.timed(new Times(
                task.poolName(),
                task.taskName(),
                task.priority(),
                task.groupName(),
                tenantHash,
                Math.max(0, startedAt - waitingSince),
                runNanos,
                weight,
                timer));
    }
}
