package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.UnfinishedWork;
import io.millrace.internal.queue.Spin;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The ways to shut down that do more than drain: they empty the queues, or wait, or both. */
final class Shutdown {
    private final Engine engine;

    /** A task that will not start here. */
    private record Unstarted(
            View view, Object work, @Nullable Job<?> job, Runnable handBack) {
        Unstarted(View view, Object work, @Nullable Job<?> job) {
            this(view, work, job, Tasks.handBack(work, job != null && job.isCallable()));
        }
    }

    private static final class Unfinished extends ArrayList<Runnable> implements UnfinishedWork {
        private static final long serialVersionUID = 1L;
        private final String[] interrupted;

        Unfinished(List<Runnable> unstarted, List<String> interrupted) {
            super(unstarted);
            this.interrupted = interrupted.toArray(new String[0]);
        }

        @Override
        public List<String> interrupted() {
            return List.of(interrupted);
        }
    }

    Shutdown(Engine engine) {
        this.engine = engine;
    }

    List<Runnable> stop(boolean interrupt) {
        List<Runnable> handedBack = new ArrayList<>();
        stop(interrupt, Outcome.HANDED_BACK, task -> handedBack.add(task.handBack()));
        return handedBack;
    }

    void close() {
        drainWithoutTimers();
        if (engine.lifecycle.waitsForCurrentThread()) {
            return;
        }
        boolean interrupted = false;
        while (true) {
            try {
                if (engine.lifecycle.awaitTermination(Limits.FOREVER)) {
                    break;
                }
            } catch (InterruptedException e) {
                if (!interrupted) {
                    interrupted = true;
                    stop(true, Outcome.DROPPED, this::reportNeverStarted);
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    UnfinishedWork within(long nanos) {
        if (engine.lifecycle.waitsForCurrentThread()) {
            throw new IllegalStateException("shutdownWithin was called by a thread of pool " + Log.quote(engine.name)
                    + ", which would wait for itself; close() and shutdown() do not");
        }
        drainWithoutTimers();
        boolean interrupted = false;
        try {
            if (engine.lifecycle.awaitTermination(nanos)) {
                return new Unfinished(List.of(), List.of());
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        // Halted first, so that the tasks described are the ones that get the interrupt.
        engine.lifecycle.beginStop(false);
        try {
            List<String> running = Arrays.stream(engine.workers.all())
                    .filter(Worker::holdsTask)
                    .map(Shutdown::describeTask)
                    .toList();
            return new Unfinished(stop(true), running);
        } finally {
            engine.lifecycle.endStop();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static String describeTask(Worker worker) {
        String name = worker.taskName;
        Thread thread = worker.thread;
        if (thread == null) {
            return "a task that was about to start";
        }
        String where = Arrays.stream(thread.getStackTrace())
                .filter(frame -> !"java.base".equals(frame.getModuleName()))
                .filter(frame -> !frame.getClassName().startsWith("io.millrace.internal."))
                .findFirst()
                .map(frame -> " at " + frame)
                .orElse("");
        return (name != null ? "task " + Log.quote(name) : "a task") + " on " + Log.quote(thread.getName()) + where;
    }

    private void drainWithoutTimers() {
        int periodic = engine.lifecycle.periodic.size();
        engine.lifecycle.drain();
        int cancelled = 0;
        for (Timer timer : engine.timers.pending()) {
            if (timer.getDelay(TimeUnit.NANOSECONDS) > 0 && timer.cancelIfPending()) {
                cancelled++;
            }
        }
        if (cancelled > 0) {
            String also = periodic > 0 ? ", and " + periodic + " periodic" : "";
            Log.write(
                    Level.WARNING,
                    engine.name,
                    "closing cancelled " + cancelled + " timer(s) not yet due" + also,
                    null);
        }
    }

    private void reportNeverStarted(Unstarted task) {
        if (task.job() == null) {
            Tasks.cancelIfFuture(engine, task.work());
        }
        engine.failures.report(
                task.view().describe(task.view().nameOf(task.work())),
                TaskFailure.Kind.NEVER_STARTED,
                new CancellationException("close() was interrupted"));
    }

    /** Takes every waiting task first, and only then cancels futures, whose callbacks are user code. */
    private void stop(boolean interrupt, Outcome outcome, Consumer<Unstarted> action) {
        engine.lifecycle.beginStop(interrupt);
        try {
            List<Unstarted> unstarted = takeAll();
            if (interrupt) {
                interruptWorkers();
            }
            String why = "Pool " + Log.quote(engine.name) + " was stopped before the task started";
            for (Unstarted task : unstarted) {
                Job<?> job = task.job();
                if (job == null) {
                    engine.counters.count(outcome);
                }
                if (job == null || job.abandon(outcome, new Abandoned(why))) {
                    action.accept(task);
                }
            }
            engine.lifecycle.periodic.forEach(timer -> timer.cancel(false));
        } finally {
            engine.lifecycle.endStop();
        }
    }

    private List<Unstarted> takeAll() {
        List<Unstarted> timers = new ArrayList<>();
        synchronized (engine.timers.firing) {
            engine.timers.pending().forEach(timer -> withdraw(timer.pendingJob(), timers));
        }
        List<Unstarted> tasks = new ArrayList<>();
        takeQueued(tasks);
        for (Object entry : engine.keys.takeForStop()) {
            if (entry instanceof Job<?> job) {
                withdraw(job, tasks);
            } else {
                take(engine.pool, entry, tasks);
            }
        }
        // A key may have released its next task just as the stop began, which has left a slot behind.
        takeQueued(tasks);
        tasks.addAll(timers);
        return tasks;
    }

    private void takeQueued(List<Unstarted> tasks) {
        for (Backlog backlog : engine.queues.all) {
            View view = engine.pool.withPriority(backlog.priority);
            for (int round = 0; !backlog.lane.isEmpty(); ) {
                Object entry = backlog.lane.poll();
                if (entry == null) {
                    Spin.await(round++);
                }
                take(view, entry, tasks);
            }
            if (backlog.priority == Priority.NORMAL) {
                for (Worker worker : engine.workers.all()) {
                    worker.picker.awaitTransfer();
                    for (Object entry = worker.deque.steal(); entry != null; entry = worker.deque.steal()) {
                        take(view, entry, tasks);
                    }
                }
            }
        }
    }

    private static void take(View view, @Nullable Object entry, List<Unstarted> tasks) {
        if (entry instanceof Job<?> job) {
            // One that is behind its key is left to be taken in the key's order.
            if (job.nextToRun() == job) {
                withdraw(job, tasks);
            }
        } else if (entry != null) {
            tasks.add(new Unstarted(view, entry, null));
        }
    }

    private static void withdraw(@Nullable Job<?> job, List<Unstarted> tasks) {
        Object work = job == null ? null : job.work;
        if (job != null && work != null && job.withdraw()) {
            tasks.add(new Unstarted(job.view, work, job));
        }
    }

    private void interruptWorkers() {
        for (Worker worker : engine.workers.all()) {
            Thread thread = worker.thread;
            try {
                if (thread != null) {
                    thread.interrupt();
                }
            } catch (RuntimeException failure) {
                Log.write(Level.WARNING, engine.name, "could not interrupt a worker", failure);
            }
        }
    }
}
