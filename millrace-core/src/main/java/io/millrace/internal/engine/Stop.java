package io.millrace.internal.engine;

import io.millrace.TaskFailure;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * One stop of a pool. It takes every task that has not started, and only then cancels futures, whose callbacks are user
 * code. A pool is often stopped because it holds too much, so a task without a job costs only its entry in the list.
 */
final class Stop {
    private final Engine engine;

    /** Why the tasks are dropped; null if they are handed back. */
    private final @Nullable String dropReason;

    /** Each is either ready to be handed back and counted as that, or {@link Unended}. */
    private final ArrayList<Runnable> taken = new ArrayList<>();

    /** A task that has been taken, and is yet to be ended. */
    private record Unended(
            Origin view, Object work, @Nullable Job<?> job, Runnable handBack) implements Runnable {
        Unended(Origin view, Object work, @Nullable Job<?> job) {
            this(view, work, job, Tasks.handBack(work, job != null && job.isCallable()));
        }

        @Override
        public void run() {
            handBack.run();
        }
    }

    private Stop(Engine engine, @Nullable String dropReason) {
        this.engine = engine;
        this.dropReason = dropReason;
    }

    static List<Runnable> handBack(Engine engine, boolean interrupt) {
        return new Stop(engine, null).perform(interrupt);
    }

    /** For a caller that has no way to give the tasks to the user. The failure handler is told of each. */
    static void drop(Engine engine, String why) {
        new Stop(engine, why).perform(true);
    }

    private List<Runnable> perform(boolean interrupt) {
        engine.lifecycle.beginStop(interrupt);
        try {
            takeAll();
            if (interrupt) {
                interruptWorkers();
            }
            endAll();
            engine.timers.shutdown.cancelPeriodic();
            return taken;
        } finally {
            engine.lifecycle.endStop();
        }
    }

    private void takeAll() {
        takeTimers();
        int timers = taken.size();
        takeQueued();
        for (Object entry : engine.keys.takeForStop()) {
            if (entry instanceof Job<?> job) {
                withdraw(job);
            } else {
                take(engine.pool, entry);
            }
        }
        // A key may have released its next task just as the stop began, which has left a slot behind.
        takeQueued();
        Collections.rotate(taken, -timers); // Timers would have run last.
    }

    private void takeTimers() {
        synchronized (engine.timers.firing) {
            List<Timer> timers = engine.timers.pendingInOrder();
            taken.ensureCapacity(timers.size());
            for (Timer timer : timers) {
                Runnable work = dropReason == null ? timer.handBackWithoutJob() : null;
                if (work != null) {
                    taken.add(work);
                } else {
                    withdraw(timer.pendingJob());
                }
            }
        }
    }

    private void takeQueued() {
        for (Backlog backlog : engine.queues.all) {
            View view = engine.pool.withPriority(backlog.priority);
            engine.queues.drain(backlog, entry -> take(view, entry));
        }
    }

    private void take(View view, Object entry) {
        if (entry instanceof Job<?> job) {
            // One that is behind its key is left to be taken in the key's order.
            if (job.nextToRun() == job) {
                withdraw(job);
            }
        } else if (dropReason == null) {
            taken.add(Tasks.handBack(entry, false));
            engine.context.counters.count(Outcome.HANDED_BACK);
        } else {
            taken.add(new Unended(view, entry, null));
        }
    }

    private void withdraw(@Nullable Job<?> job) {
        Object work = job == null ? null : job.work;
        if (job != null && work != null && job.withdraw()) {
            taken.add(new Unended(job.view, work, job));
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
    }

    /** In place, so that each job can be collected as soon as it has ended. */
    private void endAll() {
        String why = "Pool " + Log.quote(engine.context.name) + " was stopped before the task started";
        int kept = 0;
        for (int i = 0; i < taken.size(); i++) {
            Runnable entry = taken.get(i);
            if (!(entry instanceof Unended task)) {
                taken.set(kept++, entry);
            } else if (end(task, why)) {
                taken.set(kept++, task.handBack());
            }
        }
        taken.subList(kept, taken.size()).clear();
    }

    /** Returns false if someone else completed its future first. */
    private boolean end(Unended task, String why) {
        Outcome outcome = dropReason == null ? Outcome.HANDED_BACK : Outcome.DROPPED;
        Job<?> job = task.job();
        if (job == null) {
            engine.context.counters.count(outcome);
            Tasks.cancelIfFuture(engine.context.name, task.work());
        } else if (!job.abandon(outcome, new Abandoned(why))) {
            return false;
        }
        if (dropReason != null) {
            engine.context.failures.report(
                    task.view().describe(task.view().nameOf(task.work())),
                    TaskFailure.Kind.NEVER_STARTED,
                    new CancellationException(dropReason));
        }
        return true;
    }
}
