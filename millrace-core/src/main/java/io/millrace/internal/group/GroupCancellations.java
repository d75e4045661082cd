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
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Cancels tasks that wait in a group. */
public final class GroupCancellations {
    private GroupCancellations() {}

    /** Cancels the tasks that wait in its queue, and the given ones that wait for a key. Returns how many. */
    public static int cancelWaiting(Group group, List<Job<?>> behindKeys) {
        return cancel(group, "Its group's waiting tasks were cancelled", jobs -> {
            for (GroupLevel level : group.queue.levels) {
                group.queue.sorter.takeIf(level, GroupCancellations::mayBeCancelled, jobs::add);
            }
            behindKeys.stream().filter(GroupCancellations::mayBeCancelled).forEach(jobs::add);
        });
    }

    /** Cancels the oldest waiting submission of a bare task. Returns whether there was one. */
    @SuppressWarnings("ReferenceEquality")
    public static boolean cancelBare(Group group, Priority priority, Runnable task) {
        AtomicBoolean found = new AtomicBoolean();
        Predicate<Object> isFirst = entry -> entry == task && !found.getAndSet(true);
        GroupLevel level = group.queue.level(priority);
        return cancel(group, "The task was cancelled", jobs -> group.queue.sorter.takeIf(level, isFirst, jobs::add))
                > 0;
    }

    private static int cancel(Group group, String why, Consumer<List<Job<?>>> gather) {
        List<Job<?>> jobs = new ArrayList<>();
        group.groups.context.runState.hold();
        try {
            gather.accept(jobs);
            int cancelled = 0;
            // Newest first, or each would pass its key on to a task that is about to be cancelled.
            for (int i = jobs.size() - 1; i >= 0; i--) {
                Object work = jobs.get(i).work;
                if (jobs.get(i).endIfUnstarted(Outcome.CANCELLED, new PoolCancellation(why))) {
                    Tasks.cancelIfFuture(group.groups.context.name, work);
                    cancelled++;
                }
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
