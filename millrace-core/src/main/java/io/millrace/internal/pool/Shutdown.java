package io.millrace.internal.pool;

import io.millrace.UnfinishedWork;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.UnstartedTasks;
import io.millrace.internal.worker.Worker;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways to shut down that do more than drain: they empty the queues, or wait, or both. */
final class Shutdown {
    private final Engine engine;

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
        return stop(interrupt, null);
    }

    /** With a reason, the tasks are dropped and reported, for a caller that has no way to give them to the user. */
    private List<Runnable> stop(boolean interrupt, @Nullable String dropReason) {
        UnstartedTasks unstarted = engine.newUnstartedTasks(dropReason);
        engine.lifecycle.beginStop(interrupt);
        try {
            engine.stores.takeForStop(unstarted);
            if (interrupt) {
                interruptWorkers();
            }
            List<Runnable> work = unstarted.endAll();
            engine.timers.shutdown.cancelPeriodic();
            if (interrupt) {
                engine.openCalls.abandonAll();
            }
            return work;
        } finally {
            engine.lifecycle.endStop();
        }
    }

    private void interruptWorkers() {
        for (Worker worker : engine.workers.all()) {
            try {
                worker.stack.interruptForStop();
            } catch (RuntimeException failure) {
                Log.write(Level.WARNING, engine.context.name, "could not interrupt a worker", failure);
            }
        }
        engine.groups.virtualThreads().keySet().forEach(Thread::interrupt);
    }

    /** Drops and reports the work that can never finish because a task has called {@code System.exit}. */
    void abandonForExit() {
        String why = "a task called System.exit, and the pool cannot drain without it";
        Log.write(Level.WARNING, engine.context.name, "stopping, because " + why, null);
        stop(true, why);
    }

    void close() {
        engine.timers.shutdown.close(engine.lifecycle::drain);
        if (engine.runState.waitsForCurrentThread()) {
            return;
        }
        boolean interrupted = false;
        while (true) {
            try {
                if (engine.waits.termination(LiveSettings.FOREVER)) {
                    break;
                }
            } catch (InterruptedException e) {
                if (!interrupted) {
                    interrupted = true;
                    stop(true, "close() was interrupted");
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    UnfinishedWork within(long nanos) {
        if (engine.runState.waitsForCurrentThread()) {
            throw new IllegalStateException("shutdownWithin was called by a thread of pool "
                    + Text.quote(engine.context.name) + ", which would wait for itself; close() and shutdown() do not");
        }
        engine.timers.shutdown.close(engine.lifecycle::drain);
        boolean interrupted = false;
        try {
            if (engine.waits.termination(nanos)) {
                return new Unfinished(List.of(), List.of());
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        // Halted first, so that the tasks described are the ones that get the interrupt.
        engine.lifecycle.beginStop(false);
        try {
            List<String> running = describeRunning();
            return new Unfinished(stop(true), running);
        } finally {
            engine.lifecycle.endStop();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private List<String> describeRunning() {
        List<String> tasks = new ArrayList<>();
        for (Worker worker : engine.workers.all()) {
            if (worker.holdsTask()) {
                tasks.add(describe(worker.taskName, worker.thread));
            }
        }
        engine.groups
                .virtualThreads()
                .forEach((thread, permit) -> tasks.add(
                        describe(permit.entry() instanceof Job<?> job ? job.origin.options.name : null, thread)));
        engine.openCalls.taskNames().forEach(name -> tasks.add("task " + Text.quote(name) + ", waiting for its stage"));
        return tasks;
    }

    private static String describe(@Nullable String name, @Nullable Thread thread) {
        if (thread == null) {
            return "a task that was about to start";
        }
        String where = Arrays.stream(thread.getStackTrace())
                .filter(frame -> !"java.base".equals(frame.getModuleName()))
                .filter(frame -> !frame.getClassName().startsWith("io.millrace.internal."))
                .findFirst()
                .map(frame -> " at " + frame)
                .orElse("");
        return (name != null ? "task " + Text.quote(name) : "a task") + " on " + Text.quote(thread.getName()) + where;
    }
}
