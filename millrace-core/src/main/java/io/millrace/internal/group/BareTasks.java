package io.millrace.internal.group;

import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Origin;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Does for a group's plain Runnables what a job does for its task. */
final class BareTasks {
    private final Group group;
    private final BiFunction<Group, Priority, Origin> origins;

    BareTasks(Group group, BiFunction<Group, Priority, Origin> origins) {
        this.group = group;
        this.origins = origins;
    }

    /** Gives a bare task a job, so that it can end in some other way than by running. */
    Job<?> asJob(Priority priority, Object entry) {
        return entry instanceof Job<?> job
                ? job
                : origins.apply(group, priority).newDetachedJob(Tasks.handBack(entry, false), null);
    }

    /** Runs one, and counts and reports how it ends. */
    void run(Runnable task, Permit permit, Counters.@Nullable Tally tally) {
        try {
            task.run();
            if (tally != null) {
                tally.count();
            } else {
                group.counters.count(Outcome.COMPLETED);
            }
        } catch (Throwable failure) {
            permit.noteFailure();
            group.counters.count(Outcome.FAILED);
            Origin origin = origins.apply(group, permit.priority);
            RecentFailures.Way thrown = origin.recentFailures().thrown;
            if (thrown.count()) {
                thrown.describe(origin.nameOf(task), failure);
            }
            origin.context.failures.report(origin.describe(origin.nameOf(task)), TaskFailure.Kind.THROWN, failure);
        }
    }
}
