package io.millrace.internal.engine;

import io.millrace.BatchRejectedException;
import io.millrace.TaskRejectedException;
import io.millrace.TaskRejectedException.Reason;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Admits many tasks at once. */
final class Batches {
    private Batches() {}

    static void executeAll(View view, Collection<? extends Runnable> batch) {
        Runnable[] tasks = batch.toArray(new Runnable[0]);
        for (Runnable task : tasks) {
            Objects.requireNonNull(task, "a task of the batch is null");
        }
        Runnable[] entries = view.sampler.isOn() && view.takesBareTasks() ? Timing.timeSome(view, tasks) : tasks;
        Stack.requireRoom();
        int next = 0;
        try {
            while (next < tasks.length) {
                next = offerRun(view, entries, next);
                if (next < tasks.length) {
                    view.execute(tasks[next]);
                    next++;
                }
            }
        } catch (RejectedExecutionException refusal) {
            throw refuseRest(view, tasks, next, refusal);
        } catch (RuntimeException failure) {
            failure.addSuppressed(refuseRest(view, tasks, next, null));
            throw failure;
        }
    }

    /** Takes as many places as are plainly free, a segment to each CAS. Returns the first task left. */
    private static int offerRun(View view, Runnable[] tasks, int from) {
        Admission admission = view.engine.admission;
        if (!view.takesBareTasks() || !admission.isOpen()) {
            return from;
        }
        int next = view.backlog.lane.offerAll(tasks, from, view.engine.limits.capacity);
        if (next > from) {
            view.engine.placement.announce(view.backlog, true);
        }
        return next;
    }

    private static BatchRejectedException refuseRest(
            View view, Runnable[] tasks, int first, @Nullable RejectedExecutionException cause) {
        Refusals refusals = view.engine.refusals;
        TaskRejectedException refusal = cause instanceof TaskRejectedException own
                ? own
                : refusals.exception(view, tasks[first], Reason.QUEUE_FULL, cause);
        List<Runnable> rest = Arrays.asList(tasks).subList(first, tasks.length);
        rest.stream().skip(1).forEach(task -> refusals.count(view, task, refusal.reason()));
        return new BatchRejectedException(refusal, first, rest);
    }
}
