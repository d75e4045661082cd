package io.millrace.internal.pool;

import io.millrace.internal.exit.JvmExit;
import io.millrace.internal.support.Threads;
import io.millrace.internal.worker.Worker;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Tells a thread that waits for the pool while the JVM exits whether there is still anything to wait for. A thread of
 * the pool that has called {@code System.exit} never comes back: it is <em>lost</em>, so the pool stops waiting for it,
 * and replaces it if it is a worker.
 *
 * <p>Work moves between timers, queues and threads during a check, so a verdict needs two checks that agree, with no
 * task finishing in between.
 */
final class ExitWatch {
    /** How long every remaining task must wait, with none ending, before they are taken to wait for the exit. */
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(3);

    enum Verdict {
        /** Work is going on, or no thread of the pool is exiting. */
        MOVING,
        /** Nothing is left but the threads that are exiting. */
        CLEAR,
        /** Tasks wait for the thread or the key of an exiting task, and can never start. */
        STRANDED,
        /** The tasks that are left have long been waiting, presumably for an exiting task's result or lock. */
        STUCK;

        /** A wait with a time limit ends by itself, so it need not act on a presumption. */
        boolean endsWait(boolean unlimited) {
            return this == STUCK ? unlimited : this != MOVING;
        }
    }

    private final Engine engine;
    private final Set<Thread> lost = new HashSet<>();
    private long lastFinished = -1;
    private Verdict last = Verdict.MOVING;
    private long unchangedSince;

    ExitWatch(Engine engine) {
        this.engine = engine;
    }

    Verdict look() {
        List<Thread> awaited = new ArrayList<>(engine.runState.awaitedThreads());
        awaited.addAll(engine.groups.virtualThreads().keySet());
        for (Thread thread : awaited) {
            if (JvmExit.holds(thread)) {
                writeOff(thread);
            }
        }
        return judge();
    }

    /** Gives up on the tasks that are still running, too. */
    void writeOffBusyThreads() {
        busyThreads().forEach(this::writeOff);
    }

    synchronized Set<Thread> lost() {
        return Set.copyOf(lost);
    }

    private void writeOff(Thread thread) {
        synchronized (this) {
            if (!lost.add(thread)) {
                return;
            }
        }
        engine.context.threads.writeOff(thread);
        for (Worker worker : engine.workers.all()) {
            if (thread.equals(worker.thread) && JvmExit.holds(thread)) {
                engine.idle.waits.begin(worker); // Safe on its behalf, since it will never touch its own state again.
            }
        }
    }

    private synchronized Verdict judge() {
        if (lost.isEmpty()) {
            return Verdict.MOVING;
        }
        long finished = engine.idle.finishedRuns();
        Verdict now = currentVerdict();
        if (now != last || finished != lastFinished) {
            last = now;
            lastFinished = finished;
            unchangedSince = System.nanoTime();
        }
        long needed = now == Verdict.STUCK ? STUCK_NANOS : JvmExit.LOOK_NANOS;
        return System.nanoTime() - unchangedSince >= needed ? now : Verdict.MOVING;
    }

    private Verdict currentVerdict() {
        int lostWorkers = 0;
        for (Worker worker : engine.workers.all()) {
            Thread thread = worker.thread;
            if (thread == null) {
                return Verdict.MOVING;
            }
            lostWorkers += lost.contains(thread) ? 1 : 0;
        }
        boolean mayRunMore = lostWorkers < engine.workers.currentMaximum();
        boolean timers = engine.timers.holdsTasks();
        boolean queued = engine.queues.hasWork();
        // A lost helper may be the very one that is busy.
        boolean expiring = !engine.callbacks.isIdle() && lost.stream().noneMatch(Threads::isHelper);
        List<Thread> busy = busyThreads();
        if ((timers && mayRunMore) || !busy.stream().allMatch(JvmExit::waitsWithoutLimit)) {
            return Verdict.MOVING;
        }
        if (!busy.isEmpty() || expiring || (queued && mayRunMore)) {
            return Verdict.STUCK;
        }
        return timers || engine.pool.stats().queued() > 0 ? Verdict.STRANDED : Verdict.CLEAR;
    }

    private synchronized List<Thread> busyThreads() {
        List<Thread> busy = new ArrayList<>(engine.runState.otherHolders());
        busy.addAll(engine.groups.virtualThreads().keySet());
        for (Worker worker : engine.workers.all()) {
            Thread thread = worker.thread;
            if (thread != null && worker.state != Worker.PARKED) {
                busy.add(thread);
            }
        }
        busy.removeIf(thread -> lost.contains(thread) || thread == Thread.currentThread());
        return busy;
    }
}
