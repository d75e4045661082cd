package io.millrace.internal.engine;

import io.millrace.UnfinishedWork;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The ways to shut down that do more than drain: they empty the queues, or wait, or both. */
final class Shutdown {
    private final Engine engine;

    /** Set before the pending timers are listed, and read after a timer is set, so none is missed. */
    private volatile boolean closing;

    private final AtomicLong lateTimers = new AtomicLong();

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
        return Stop.handBack(engine, interrupt);
    }

    /** For the work that a task has left no way to finish by calling {@code System.exit}. */
    void abandonForExit() {
        String why = "a task called System.exit, and the pool cannot drain without it";
        Log.write(Level.WARNING, engine.name, "stopping, because " + why, null);
        Stop.drop(engine, why);
    }

    void close() {
        drainWithoutTimers();
        if (engine.lifecycle.waitsForCurrentThread()) {
            return;
        }
        boolean interrupted = false;
        while (true) {
            try {
                if (engine.lifecycle.awaiting.termination(Limits.FOREVER)) {
                    break;
                }
            } catch (InterruptedException e) {
                if (!interrupted) {
                    interrupted = true;
                    Stop.drop(engine, "close() was interrupted");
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
            if (engine.lifecycle.awaiting.termination(nanos)) {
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
        closing = true;
        engine.lifecycle.drain();
        int cancelled = 0;
        List<Timer> timers = engine.timers.pending();
        Collections.reverse(timers);
        while (!timers.isEmpty()) {
            // Taken off the list, so that each can be collected as soon as it has ended.
            cancelled += cancelIfNotDue(timers.remove(timers.size() - 1)) ? 1 : 0;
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

    /** For a timer that has just been set, which a draining task may do. */
    void cancelIfClosing(Timer timer) {
        if (closing) {
            engine.lifecycle.enter(); // Termination logs the count.
            try {
                lateTimers.addAndGet(cancelIfNotDue(timer) ? 1 : 0);
            } finally {
                engine.lifecycle.leave();
            }
        }
    }

    private static boolean cancelIfNotDue(Timer timer) {
        return timer.getDelay(TimeUnit.NANOSECONDS) > 0 && timer.cancelIfPending();
    }

    void logLateTimers() {
        long late = lateTimers.get();
        if (late > 0) {
            Log.write(Level.WARNING, engine.name, "closing cancelled " + late + " timer(s) set while it drained", null);
        }
    }
}
