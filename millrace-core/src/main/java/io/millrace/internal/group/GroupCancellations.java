package io.millrace.internal.group;

import io.millrace.Priority;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.RichJob;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Cancels tasks that wait in a group. */
public final class GroupCancellations {
    private GroupCancellations() {}

    /** Cancels the tasks that wait in its queue, and the given ones that wait for a key. Returns how many. */
    public static int cancelWaiting(Group group, List<Job<?>> behindKeys) {
        List<Job<?>> jobs = new ArrayList<>();
        group.groups.context.runState.hold();
        try {
            group.queue.sorter.takeIf(
                    GroupCancellations::mayBeCancelled,
                    (priority, entry) -> jobs.add(group.bareTasks.asJob(priority, entry)));
            behindKeys.stream().filter(GroupCancellations::mayBeCancelled).forEach(jobs::add);
            int cancelled = 0;
            // Newest first, or each would pass its key on to a task that is about to be cancelled.
            for (int i = jobs.size() - 1; i >= 0; i--) {
                Object work = jobs.get(i).work;
                if (jobs.get(i)
                        .endIfUnstarted(
                                Outcome.CANCELLED, new PoolCancellation("Its group's waiting tasks were cancelled"))) {
                    Tasks.cancelIfFuture(group.groups.context.name, work);
                    cancelled++;
                }
            }
            return cancelled;
        } finally {
            group.groups.context.runState.release();
        }
    }

    /** Cancels the oldest waiting submission of a bare task. Returns whether there was one. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean cancelBare(Group group, Priority priority, Runnable task) {
        AtomicBoolean found = new AtomicBoolean();
        List<Job<?>> jobs = new ArrayList<>();
        group.groups.context.runState.hold();
        try {
            group.queue.sorter.takeIf(
                    group.queue.level(priority),
                    entry -> entry == task && !found.getAndSet(true),
                    (unused, entry) -> jobs.add(group.bareTasks.asJob(priority, entry)));
            boolean cancelled = !jobs.isEmpty()
                    && jobs.get(0).endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("The task was cancelled"));
            if (cancelled) {
                Tasks.cancelIfFuture(group.groups.context.name, task);
            }
            return cancelled;
        } finally {
            group.groups.context.runState.release();
        }
    }

    private static boolean mayBeCancelled(Object entry) {
        if (entry instanceof RichJob<?> job) {
            return !Tasks.hidesItsFuture(job.work) && !job.isPeriodicRun();
        }
        return !Tasks.hidesItsFuture(entry instanceof TenantTask task ? task.userTask() : entry);
    }
}
