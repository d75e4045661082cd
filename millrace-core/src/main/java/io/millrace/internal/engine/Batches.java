package io.millrace.internal.engine;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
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
        for (int next = offerRun(view, entries, 0); next < tasks.length; next = offerRun(view, entries, next + 1)) {
            executeOne(view, tasks, next);
        }
    }

    private static void executeOne(View view, Runnable[] tasks, int index) {
        Engine engine = view.engine;
        CapturedContext context = capture(view, tasks, index);
        try {
            if (context == null) {
                view.execute(tasks[index]);
            } else {
                engine.admission.submit(
                        view, RichJob.detached(view, tasks[index], context).timedBy(view.sampler.draw()));
            }
        } catch (TaskRejectedException refusal) {
            throw refuseRest(view, tasks, index, refusal);
        } catch (RuntimeException failure) {
            if (engine.limits.config.whenFull().kind() != Overflow.Kind.HANDLER) {
                throw failure; // From the key, which is the same for the whole batch.
            }
            boolean refusal = failure instanceof RejectedExecutionException;
            BatchRejectedException rest = refuseRest(
                    view,
                    tasks,
                    index,
                    engine.refusals.exception(view, tasks[index], Reason.QUEUE_FULL, refusal ? failure : null));
            if (refusal) {
                throw rest;
            }
            failure.addSuppressed(rest);
            throw failure;
        }
    }

    private static @Nullable CapturedContext capture(View view, Runnable[] tasks, int index) {
        try {
            return view.engine.hooks.capture();
        } catch (RuntimeException failure) {
            TaskRejectedException first =
                    view.engine.refusals.refuse(view, tasks[index], Reason.PROPAGATOR_FAILED, null);
            failure.addSuppressed(refuseRest(view, tasks, index, first));
            throw failure;
        }
    }

    /** Takes as many places as are plainly free, a segment to each CAS. Returns the first task left. */
    private static int offerRun(View view, Runnable[] tasks, int from) {
        Admission admission = view.engine.admission;
        if (from == tasks.length || !view.takesBareTasks() || !admission.isOpen()) {
            return from;
        }
        int next = view.backlog.lane.offerAll(tasks, from, view.engine.limits.capacity);
        if (next > from) {
            view.engine.placement.announce(view.backlog, true);
        }
        return next;
    }

    private static BatchRejectedException refuseRest(
            View view, Runnable[] tasks, int first, TaskRejectedException refusal) {
        Refusals refusals = view.engine.refusals;
        List<Runnable> rest = Arrays.asList(tasks).subList(first, tasks.length);
        rest.stream().skip(1).forEach(task -> refusals.count(view, task, refusal.reason()));
        return new BatchRejectedException(refusal, first, rest);
    }
}
