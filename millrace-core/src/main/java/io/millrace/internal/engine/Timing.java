package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.TaskTiming;
import org.jspecify.annotations.Nullable;

/** The clock of a task that a {@link Sampler} chose. It passes from submitter to runner with the task. */
final class Timing {
    private final int weight;
    private long waitingSince = System.nanoTime();
    private boolean timer;

    private record Times(
            String poolName,
            String taskName,
            Priority priority,
            long waitNanos,
            long runNanos,
            int weight,
            boolean isTimer)
            implements TaskTiming {}

    /** A batch enters a lane as bare tasks, so one that is timed must still be a Runnable. */
    private record TimedTask(Runnable userTask, View view, Timing timing) implements Runnable, Tasks.Wrapper {
        @Override
        public void run() {
            long startedAt = System.nanoTime();
            try {
                userTask.run();
            } finally {
                timing.report(view, userTask, startedAt);
            }
        }

        @Override
        public Runnable handBack() {
            return userTask;
        }
    }

    Timing(int weight) {
        this.weight = weight;
    }

    /** A copy of a batch in which the tasks that the view's sampler chooses time themselves. */
    static Runnable[] timeSome(View view, Runnable[] tasks) {
        Runnable[] entries = tasks.clone();
        for (int i = 0; i < tasks.length; i++) {
            Timing timing = view.sampler.draw();
            if (timing != null && !Tasks.hidesItsFuture(tasks[i])) {
                entries[i] = new TimedTask(tasks[i], view, timing);
            }
        }
        return entries;
    }

    /** For a timer, whose wait began when it was due. */
    Timing dueAgo(long nanos) {
        timer = true;
        waitingSince -= nanos;
        return this;
    }

    void report(View view, @Nullable Object work, long startedAt) {
        if (view.options.longLived) {
            return;
        }
        long runNanos = System.nanoTime() - startedAt;
        view.engine.observers.timed(new Times(
                view.engine.name,
                view.nameOf(work),
                view.backlog.priority,
                Math.max(0, startedAt - waitingSince),
                runNanos,
                weight,
                timer));
    }
}
