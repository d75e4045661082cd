package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.ResizeLog;
import io.millrace.internal.support.HeapRetry;
import io.millrace.internal.support.LiveSettings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The workers that exist. Methods that change it, and the counts that are not volatile, need the idle lock.
 *
 * <p>A worker is registered before its thread is made, so the maximum holds however many threads start workers at once.
 * After a failed start, ordinary starts back off exponentially, and the supervisor tries again.
 */
public final class WorkerSet {
    private static final long FIRST_RETRY_NANOS = 2_000_000;
    private static final long MAX_RETRY_NANOS = 500_000_000;

    public final ResizeLog history = new ResizeLog();
    private final PoolContext context;
    private final WorkerCounters ofRetired = new WorkerCounters();

    private volatile Worker[] all = new Worker[0];

    /** The workers whose thread has started. */
    private volatile int live;

    /** How many are {@linkplain Worker#outsideSizing outside the sizing}. */
    private volatile int outsideSizing;

    private volatile long retryDelay;
    private volatile long retryAt;
    private int peak;
    private volatile long starts;
    private long startFailures;

    WorkerSet(PoolContext context) {
        this.context = context;
    }

    /** A snapshot, which the caller must not change. */
    public Worker[] all() {
        return all;
    }

    public int count() {
        return all.length;
    }

    public int live() {
        return live;
    }

    /** The maximum that applies to work with no threads of its own. It leaves out the threads that groups have yet to use. */
    public int currentMaximum() {
        LiveSettings settings = context.settings();
        return Math.min(settings.maxThreads, settings.sizedThreads + outsideSizing);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void countOutsideSizing(int change) {
        outsideSizing += change;
    }

    /** Whether the last attempt to start a worker failed. */
    public boolean startsAreFailing() {
        return retryDelay != 0;
    }

    /** Whether the last attempt failed, and the one before it did not. */
    boolean failedOnlyOnce() {
        return retryDelay == FIRST_RETRY_NANOS;
    }

    /** Whether a worker may be started now, given the most that the pool may have. */
    boolean mayStart(int most) {
        return count() < most && (retryDelay == 0 || System.nanoTime() - retryAt >= 0);
    }

    Worker register(Worker worker) {
        Worker[] grown = Arrays.copyOf(all, count() + 1);
        grown[count()] = worker;
        all = grown;
        return worker;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void started(Worker worker) {
        worker.starter = null;
        retryDelay = 0;
        starts++;
        setLive(live + 1, worker.startedFor);
        peak = Math.max(peak, live);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate")
    void startFailed(Worker worker) {
        worker.starter = null;
        worker.state = Worker.RETIRED;
        remove(worker);
        startFailures++;
        retryDelay = Math.min(MAX_RETRY_NANOS, Math.max(FIRST_RETRY_NANOS, 2 * retryDelay));
        retryAt = System.nanoTime() + retryDelay;
    }

    void retired(Worker worker, Resize.Reason reason) {
        // First, so that whoever sees the last worker gone also finds the resize queued for the observers.
        setLive(live - 1, reason);
        remove(worker);
        ofRetired.add(worker.picker);
    }

    private void remove(Worker worker) {
        while (true) {
            try {
                List<Worker> rest = new ArrayList<>(Arrays.asList(all));
                rest.remove(worker);
                all = rest.toArray(new Worker[0]);
                return;
            } catch (OutOfMemoryError exhausted) {
                HeapRetry.pause(); // A worker that stayed listed would keep the pool from ever terminating.
            }
        }
    }

    private void setLive(int count, Resize.Reason reason) {
        int before = live;
        live = count;

        try {
            history.record(before, count, reason);
            context.observers.resized(before, count, reason);
        } catch (OutOfMemoryError exhausted) {
            // A gap in the history does less harm than a worker that is half started.
        }
    }

    /** The counts of all workers, past and present. */
    public record Totals(WorkerCounters tasks, int live, int busy, int peak, long starts, long startFailures) {}

    WorkerCounters countTasks() {
        WorkerCounters total = new WorkerCounters();
        total.add(ofRetired);
        for (Worker worker : all) {
            total.add(worker.picker);
        }
        return total;
    }

    Totals totals() {
        int busy = 0;

        for (Worker worker : all) {
            if (worker.holdsTask()) {
                busy++;
            }
        }
        return new Totals(countTasks(), live, busy, peak, starts, startFailures);
    }

    long starts() {
        return starts;
    }
}
