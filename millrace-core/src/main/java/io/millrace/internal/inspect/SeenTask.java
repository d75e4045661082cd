package io.millrace.internal.inspect;

import io.millrace.ListedTask.State;
import io.millrace.Priority;
import io.millrace.internal.group.Group;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.time.Timer;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task that is being listed, before it has its id.
 *
 * @param nanos its age, or for a timer the time until it is due
 */
record SeenTask(
        TaskHandle handle,
        State state,
        String name,
        Priority priority,
        @Nullable String group,
        long nanos,
        @Nullable Timer timer,
        @Nullable Thread thread) {

    /** A job that is on no thread. */
    static SeenTask of(Job<?> job, State state, long nanos) {
        Future<?> future = futureOf(job);
        return new SeenTask(
                new TaskHandle.OfFuture(future),
                state,
                job.origin.nameOf(job.work),
                job.origin.options.priority,
                job.origin.groupName(),
                nanos,
                future instanceof Timer timer ? timer : null,
                null);
    }

    /** A run of a periodic task goes by its schedule, and an attempt by its task, which so has one id throughout. */
    static Future<?> futureOf(Job<?> job) {
        return job instanceof RichJob<?> rich && rich.schedule() instanceof Future<?> schedule
                ? schedule
                : job.future();
    }

    static @Nullable String nameOf(@Nullable Group group) {
        return group != null && group.declared ? group.settings().config.name() : null;
    }
}
