package io.millrace.internal.engine;

import io.millrace.internal.sizing.AdaptiveSizing;
import java.util.IdentityHashMap;
import java.util.concurrent.locks.LockSupport;

/** Counts, for the supervisor, how many of the active workers can use a CPU. The counts are those of a load sample. */
final class Census {
    /** A worker that finishes tasks faster than this is not worth a system call. */
    private static final long PLAINLY_BUSY_NANOS = 10_000;

    int active;
    int blocked;
    int linedUp;
    int longRunning;

    private final ThreadProbe probe;
    private final IdentityHashMap<Object, Integer> waitersByBlocker = new IdentityHashMap<>();
    private long lastTakenAt;

    Census(ThreadProbe probe) {
        this.probe = probe;
    }

    void take(Worker[] workers, boolean askSystem, long now) {
        active = 0;
        blocked = 0;
        linedUp = 0;
        longRunning = 0;
        long plainlyBusy = Math.max(1, (now - lastTakenAt) / PLAINLY_BUSY_NANOS);
        lastTakenAt = now;
        for (Worker worker : workers) {
            if (worker.state != Worker.PARKED && !worker.replaced) {
                active++;
                if (worker.holdsTask() && !worker.excused && worker.sighting.finishedLately < plainlyBusy) {
                    examine(worker, askSystem, now);
                }
            }
        }
        for (int waiters : waitersByBlocker.values()) {
            linedUp += waiters > 1 ? waiters : 0;
        }
        if (!waitersByBlocker.isEmpty()) {
            waitersByBlocker.clear();
        }
        probe.forgetRetired(workers.length);
    }

    private void examine(Worker worker, boolean askSystem, long now) {
        Thread thread = worker.thread;
        if (thread == null) {
            return;
        }
        Thread.State state = thread.getState();
        Object blocker = state == Thread.State.RUNNABLE ? null : LockSupport.getBlocker(thread);
        if (blocker instanceof Search) {
            return; // It has been given a task, and is waking.
        }
        boolean inSystemCall = state == Thread.State.RUNNABLE && askSystem && probe.isBlocked(worker, thread, now);
        worker.sighting.blockedAfter = inSystemCall ? worker.sighting.finished : -1;
        if (state == Thread.State.RUNNABLE && !inSystemCall) {
            longRunning += now - worker.sighting.progressAt >= AdaptiveSizing.FIRST_STALL_NANOS ? 1 : 0;
        } else if (worker.holdsTask()) {
            blocked++;
            if (state == Thread.State.BLOCKED) {
                linedUp++;
            } else if (blocker != null) {
                waitersByBlocker.merge(blocker, 1, Integer::sum);
            }
        }
    }

    void rest() {
        probe.close();
    }
}
