package io.millrace.internal.admission;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.TaskRejectedException;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.events.Timing;
import io.millrace.internal.support.StackGuard;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Admits many tasks at once. */
public final class Batches {
    private final PoolContext context;
    private final Refusals refusals;
    private final Admission admission;

    public Batches(PoolContext context, Refusals refusals, Admission admission) {
        this.context = context;
        this.refusals = refusals;
        this.admission = admission;
    }

    public void executeAll(Route route, Collection<? extends Runnable> batch) {
        Runnable[] tasks = batch.toArray(new Runnable[0]);
        for (Runnable task : tasks) {
            Objects.requireNonNull(task, "a task of the batch is null");
        }
        Runnable[] entries = route.sampler.isOn() && route.takesBareTasks() ? timeSome(route, tasks) : tasks;
        StackGuard.requireHeadroom();
        for (int next = admission.offerRun(route, entries, 0);
                next < tasks.length;
                next = admission.offerRun(route, entries, next + 1)) {
            executeOne(route, tasks, next);
        }
    }

    private void executeOne(Route route, Runnable[] tasks, int index) {
        CapturedContext captured = capture(route, tasks, index);
        try {
            if (captured == null) {
                route.execute(tasks[index]);
            } else {
                admission.submit(
                        route, route.newDetachedJob(tasks[index], captured).timedBy(route.sampler.draw()));
            }
        } catch (TaskRejectedException refusal) {
            throw refuseRest(route, tasks, index, refusal);
        } catch (RuntimeException failure) {
            if (route.whenFull().kind() != Overflow.Kind.HANDLER) {
                throw failure; // From the key, which is the same for the whole batch.
            }
            boolean refusal = failure instanceof RejectedExecutionException;
            BatchRejectedException rest = refuseRest(
                    route,
                    tasks,
                    index,
                    refusals.exception(route, tasks[index], Reason.QUEUE_FULL, refusal ? failure : null));
            if (refusal) {
                throw rest;
            }
            failure.addSuppressed(rest);
            throw failure;
        }
    }

    private @Nullable CapturedContext capture(Route route, Runnable[] tasks, int index) {
        try {
            return context.hooks.capture();
        } catch (RuntimeException failure) {
            TaskRejectedException first = refusals.refuse(route, tasks[index], Reason.PROPAGATOR_FAILED, null);
            failure.addSuppressed(refuseRest(route, tasks, index, first));
            throw failure;
        }
    }

    private BatchRejectedException refuseRest(Route route, Runnable[] tasks, int first, TaskRejectedException refusal) {
        List<Runnable> rest = Arrays.asList(tasks).subList(first, tasks.length);
        rest.stream().skip(1).forEach(task -> refusals.count(route, task, refusal.reason()));
        return new BatchRejectedException(refusal, first, rest);
    }

    /** Copies a batch, and wraps the sampled tasks so that they are timed. */
    private static Runnable[] timeSome(Route route, Runnable[] tasks) {
        Runnable[] entries = tasks.clone();
        for (int i = 0; i < tasks.length; i++) {
            Timing timing = route.sampler.draw();
            if (timing != null && !Tasks.hidesItsFuture(tasks[i])) {
                entries[i] = new TimedTask(tasks[i], route, timing);
            }
        }
        return entries;
    }

    /** A batch enters a lane as bare tasks, so one that is timed must still be a Runnable. */
    private record TimedTask(Runnable userTask, Route route, Timing timing) implements Runnable, Tasks.Wrapper {
        @Override
        public void run() {
            long startedAt = route.beginTiming();
            try {
                userTask.run();
            } finally {
                route.reportTiming(timing, userTask, startedAt);
            }
        }

        @Override
        public Runnable handBack() {
            return userTask;
        }
    }
}
