package io.millrace.internal.inspect;

import io.millrace.ListedTask.State;
import io.millrace.Priority;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.RunTracker;
import io.millrace.internal.evidence.ThreadSnapshot;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.group.Permit;
import io.millrace.internal.inspect.RunningTask.OnVirtualThread;
import io.millrace.internal.inspect.RunningTask.OnWorker;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.time.Timer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Finds the tasks that have run the longest, for a listing: on workers, on virtual threads, and as open stages. */
record RunningTasks(Groups groups, TaskStore stores, DiagnosisSampler sampler) {
    /** The most stacks that are taken for the sake of names. Further tasks are called after their classes. */
    private static final int MOST_STACKS = 512;

    private record Run(RunningTask task, long finished, long nanos) {}

    List<SeenTask> longest(int limit) {
        List<Run> runs = runs(limit);
        Map<Thread, List<StackTraceElement>> stacks = TaskFrames.of(runs.stream()
                .map(Run::task)
                .filter(task -> givenName(task.job()) == null)
                .map(RunningTask::thread)
                .filter(Objects::nonNull)
                .limit(MOST_STACKS)
                .toList());
        List<SeenTask> tasks = new ArrayList<>();
        for (Run run : runs) {
            SeenTask task = describe(run, stacks);
            // Asked last, so that all that was read is of the same task.
            if (task != null && run.task().finished() == run.finished()) {
                tasks.add(task);
            }
        }
        // A task of submitAsync counts as running until its stage completes.
        stores.forEachOpen(
                System.nanoTime(), open -> tasks.add(SeenTask.of((Job<?>) open.entry(), State.RUNNING, open.nanos())));
        return tasks.stream()
                .sorted(Comparator.comparingLong(task -> -task.nanos()))
                .limit(limit)
                .toList();
    }

    private List<Run> runs(int limit) {
        Map<RunningTask, RunTracker.Run> followed = sampler.runs();
        long now = System.nanoTime();
        List<Run> runs = new ArrayList<>();
        followed.forEach((task, run) -> {
            if (task instanceof OnWorker) {
                runs.add(new Run(task, run.finished(), now - run.since()));
            }
        });
        for (Group group : groups.all()) {
            if (group.virtual) {
                List<OnVirtualThread> tasks = VirtualSample.oldest(group, limit, any -> true);
                // One that is not followed has run at least as long as any that began after it.
                long[] nanos = new long[tasks.size() + 1];
                for (int i = tasks.size() - 1; i >= 0; i--) {
                    RunTracker.Run run = followed.get(tasks.get(i));
                    nanos[i] = Math.max(nanos[i + 1], run == null ? 0 : now - run.since());
                }
                for (int i = 0; i < tasks.size(); i++) {
                    runs.add(new Run(tasks.get(i), 0, nanos[i]));
                }
            }
        }
        return runs.stream()
                .sorted(Comparator.comparingLong(run -> -run.nanos()))
                .limit(limit)
                .toList();
    }

    private static @Nullable String givenName(@Nullable Job<?> job) {
        return job == null ? null : job.origin.options.name;
    }

    private static @Nullable SeenTask describe(Run run, Map<Thread, List<StackTraceElement>> stacks) {
        RunningTask task = run.task();
        Thread thread = task.thread();
        if (thread == null
                || (task instanceof OnWorker on && !on.worker().holdsTask())
                || LockSupport.getBlocker(thread) instanceof RunState) {
            return null;
        }
        Job<?> job = task.job();
        Permit permit = task.permit();
        List<StackTraceElement> stack = stacks.getOrDefault(thread, List.of());
        String name = job == null && task instanceof OnWorker on ? on.worker().taskName : givenName(job);
        if (name == null && ThreadSnapshot.innermostUserFrame(stack).isPresent()) {
            name = ThreadSnapshot.nameOf(stack);
        } else if (name == null) {
            name = job != null ? Tasks.nameOf(job.work) : permit != null ? Tasks.nameOf(permit.entry()) : "unknown";
        }
        Future<?> future = job == null ? null : SeenTask.futureOf(job);
        return new SeenTask(
                job == null || future == null || job.isDone() || future.isDone()
                        ? toInterrupt(run, job, thread)
                        : new TaskHandle.OfFuture(future),
                State.RUNNING,
                name,
                job != null ? job.origin.options.priority : priorityOfBare(task),
                job != null ? job.origin.groupName() : SeenTask.nameOf(task.group()),
                run.nanos(),
                future instanceof Timer timer ? timer : null,
                thread);
    }

    private static Priority priorityOfBare(RunningTask task) {
        return task instanceof OnWorker on
                ? on.worker().picker.lastPriority()
                : ((OnVirtualThread) task).permit().priority();
    }

    /** For a task with no open future. */
    private static TaskHandle toInterrupt(Run run, @Nullable Job<?> job, Thread thread) {
        if (run.task() instanceof OnWorker on) {
            return new TaskHandle.OnWorker(on.worker(), run.finished());
        }
        return job == null
                ? new TaskHandle.OnVirtualThread(new WeakIdentity<>(thread))
                : new TaskHandle.Outlived(new WeakIdentity<>(job));
    }
}
