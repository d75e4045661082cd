package io.millrace.internal.control;

import io.millrace.internal.sizing.AdaptiveSizing;
import io.millrace.internal.sizing.LoadSample;
import io.millrace.internal.sizing.Usage;
import io.millrace.internal.sizing.Waits;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.worker.WorkSearch;
import io.millrace.internal.worker.Worker;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Counts, for the supervisor, how many of the active workers can use a CPU. The counts are those of a load sample. */
final class Census {
    /** A worker that finishes tasks faster than this is not worth a system call. */
    private static final long PLAINLY_BUSY_NANOS = 10_000;

    /** The system is asked about this many workers at a time, in turn. The rest are taken to be like them. */
    private static final int MOST_PROBES = 16;

    int active;
    int blocked;
    int longRunning;

    private int searching;
    private Waits waits = Waits.NONE;
    private final ThreadProbe probe;
    private final WorkerSamples samples;
    private final boolean ofGroup;
    private final WaitCensus waiters = new WaitCensus();
    private long lastTakenAt = System.nanoTime();
    private long finished;
    private int first;
    private int probed;
    private int probedAndBlocked;
    private int unprobed;

    /** The census of a group counts all the workers that it is shown. That of a pool leaves out those it has replaced. */
    Census(ThreadProbe probe, WorkerSamples samples, boolean ofGroup) {
        this.ofGroup = ofGroup;
        this.samples = samples;
        this.probe = probe;
    }

    /**
     * Looks at every worker.
     *
     * @param askSystem whether to find out which of the threads that Java calls runnable are blocked
     * @param queued the tasks for whose sake it is worth finding out where workers wait
     */
    void take(Worker[] workers, boolean askSystem, long queued, long now) {
        waiters.begin(active, queued);
        active = 0;
        blocked = 0;
        longRunning = 0;
        searching = 0;
        probed = 0;
        probedAndBlocked = 0;
        unprobed = 0;
        long plainlyBusy = Math.max(1, (now - lastTakenAt) / PLAINLY_BUSY_NANOS);
        // Looking at a worker can take long, so the ends are all counted first. A rate needs them as they are now.
        for (Worker worker : workers) {
            followTask(worker, now);
        }
        int start = first;
        for (int i = 0; i < workers.length; i++) {
            // The newest come first, since it is they that end up in a line.
            int position = (start + i) % workers.length;
            Worker worker = workers[workers.length - 1 - position];
            if (worker.state != Worker.PARKED && (ofGroup || !worker.inDeclaredWait)) {
                active++;
                searching += worker.holdsTask() ? 0 : 1;
                if (worker.holdsTask() && !worker.waits.isOnPool() && samples.of(worker).endedAtCensus < plainlyBusy) {
                    examine(worker, askSystem, now);
                }
            }
            first = unprobed == 0 ? position + 1 : first;
        }
        first = unprobed == 0 ? 0 : first;
        blocked += unprobed * probedAndBlocked / MOST_PROBES;
        longRunning = Math.min(longRunning, active - blocked);
        waits = waiters.end(active, now);
        lastTakenAt = now;
    }

    /** Adds to the last census what only the caller knows. The counts of arrivals and failures are zero if it does not. */
    LoadSample toSample(
            LiveSettings settings, int target, long queued, long arrived, long failed, List<Usage> usage, long now) {
        return new LoadSample(
                now,
                settings.baseThreads,
                settings.sizedThreads,
                target,
                active,
                blocked,
                longRunning,
                searching,
                queued,
                arrived,
                finished,
                failed,
                waits,
                usage);
    }

    /** Whether the worker's task has stood in one of the lines that the last census found. */
    boolean standsInLine(Worker worker) {
        return waiters.standsInLine(samples.of(worker));
    }

    /** Notes since when the worker has been in its task, and how many it has ended since the last census. */
    private void followTask(Worker worker, long now) {
        WorkerSample sample = samples.of(worker);
        if (worker.state == Worker.PARKED || (!sample.inTask && sample.finishedAtCensus == 0)) {
            waiters.comesIn(sample);
        }
        long ended = worker.picker.finished() - sample.finishedAtCensus;
        sample.finishedAtCensus += ended;
        sample.endedAtCensus = ended;
        // What a group with threads of its own gets done says nothing of what the pool's workers do.
        boolean outside = !ofGroup && worker.isOutsideSizing();
        if (ended > 0 && !outside) {
            finished += ended;
            waiters.taskEnded(sample, ended, now - (sample.inTask ? sample.taskSeenAt : lastTakenAt), now);
        }
        if (ended > 0 || !sample.inTask) {
            sample.taskSeenAt = now;
            sample.runnableSince = now;
        }
        sample.inTask = worker.holdsTask();
    }

    private void examine(Worker worker, boolean askSystem, long now) {
        Thread thread = worker.thread;
        if (thread == null) {
            return;
        }
        WorkerSample sample = samples.of(worker);
        Thread.State state = thread.getState();
        if (state == Thread.State.RUNNABLE) {
            examineRunnable(worker, thread, askSystem, now);
            return;
        }
        Object blocker = LockSupport.getBlocker(thread);
        sample.blockedAfter = -1;
        sample.runnableSince = now;
        // One that is parked in its search has been given a task, and is waking.
        if (!(blocker instanceof WorkSearch) && worker.holdsTask()) {
            blocked++;
            waiters.waiting(sample, thread, state, blocker, now);
        }
    }

    private void examineRunnable(Worker worker, Thread thread, boolean askSystem, long now) {
        WorkerSample sample = samples.of(worker);
        if (worker.waitsOutside) {
            blocked++; // Its word is taken for it.
            sample.runnableSince = now;
            waiters.inSystemCall(sample, now);
            return;
        }
        if (askSystem && probed == MOST_PROBES) {
            unprobed++;
        } else if (askSystem) {
            boolean inSystemCall = probe.isBlocked(worker, thread, now);
            sample.blockedAfter = inSystemCall ? sample.finishedAtCensus : -1;
            probed++;
            probedAndBlocked += inSystemCall ? 1 : 0;
            blocked += inSystemCall ? 1 : 0;
        }
        if (sample.blockedAfter == sample.finishedAtCensus) {
            sample.runnableSince = now;
            waiters.inSystemCall(sample, now);
        } else if (now - sample.runnableSince >= AdaptiveSizing.LONG_TASK_NANOS) {
            longRunning++;
        }
    }

    void rest() {
        waiters.rest();
    }
}
