package io.millrace.internal.inspect;

import io.millrace.internal.control.ThreadProbe;
import io.millrace.internal.evidence.Activity;
import io.millrace.internal.worker.WorkSearch;
import io.millrace.internal.worker.Worker;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Says what each busy worker is doing, for stats and diagnosis alike. Java calls a thread in a socket read runnable, so
 * the system is asked about those. That gets a small share of the time however often stats are read; in between, a
 * runnable worker is taken to be as it last was. Any thread may call it.
 */
final class ActivityProbe {
    private static final int PAUSE_TO_PROBE_RATIO = 20;

    /** However slow one round was, as when its thread lost the CPU, the next is due after this long. */
    private static final long LONGEST_PAUSE_NANOS = 200_000_000;

    private @Nullable ThreadProbe probe;
    private Set<Worker> inSystemCall = Set.of();
    private long nextProbeAt = System.nanoTime();

    /** The activity of each of these workers that is in a task. */
    synchronized Map<Worker, Activity> read(Worker[] workers) {
        long now = System.nanoTime();
        Map<Worker, Activity> busy = new LinkedHashMap<>();
        Map<Worker, Thread> runnable = new HashMap<>();
        for (Worker worker : workers) {
            Thread thread = worker.thread;
            if (!worker.holdsTask()) {
                continue;
            }
            Thread.State state = thread == null ? Thread.State.NEW : thread.getState();
            Activity activity = Activity.COMPUTING;
            if (thread != null && state != Thread.State.RUNNABLE) {
                Object blocker = LockSupport.getBlocker(thread);
                // One that is parked in its search has been given a task, and is waking.
                if (!(blocker instanceof WorkSearch)) {
                    activity = Activity.of(
                            state, blocker == null ? null : blocker.getClass().getName());
                }
            } else if (worker.taskDeclaresAWait()) {
                activity = Activity.IO_OR_SLEEP;
            } else if (thread != null) {
                runnable.put(worker, thread);
            }
            busy.put(worker, activity);
        }
        if (busy.isEmpty() && probe != null) {
            probe.close(); // So that an idle pool keeps no ended thread alive.
        }
        if (now - nextProbeAt >= 0 || runnable.isEmpty()) {
            askSystem(runnable, workers.length, now);
        }
        for (Worker worker : runnable.keySet()) {
            if (inSystemCall.contains(worker)) {
                busy.put(worker, Activity.IO_OR_SLEEP);
            }
        }
        return busy;
    }

    private void askSystem(Map<Worker, Thread> runnable, int workers, long now) {
        inSystemCall = new HashSet<>();
        if (runnable.isEmpty()) {
            return;
        }
        ThreadProbe system = probe != null ? probe : ThreadProbe.forThisSystem();
        probe = system;
        system.forgetRetired(workers);
        for (Map.Entry<Worker, Thread> each : runnable.entrySet()) {
            if (system.isBlocked(each.getKey(), each.getValue(), now)) {
                inSystemCall.add(each.getKey());
            }
        }
        nextProbeAt = now + Math.min(LONGEST_PAUSE_NANOS, PAUSE_TO_PROBE_RATIO * (System.nanoTime() - now));
    }
}
