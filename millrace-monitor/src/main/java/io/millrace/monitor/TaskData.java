package io.millrace.monitor;

import io.millrace.ListedTask;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ListedTask} in a form that JMX can carry.
 *
 * @param state the name of a {@link ListedTask.State}
 * @param periodMillis zero unless it is periodic
 */
public record TaskData(
        long id,
        String state,
        String name,
        @Nullable String group,
        String priority,
        long ageMillis,
        long dueInMillis,
        long periodMillis,
        @Nullable String thread,
        boolean cancellable) {

    static TaskData of(ListedTask task) {
        return new TaskData(
                task.id(),
                task.state().name(),
                task.taskName(),
                task.groupName().orElse(null),
                task.priority().name(),
                task.age().toMillis(),
                task.dueIn().toMillis(),
                task.period()
                        .map(Duration::toMillis)
                        .map(millis -> Math.max(1, millis))
                        .orElse(0L),
                task.threadName().orElse(null),
                task.cancellable());
    }
}
