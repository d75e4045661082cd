package io.millrace.internal.engine;

import io.millrace.Resize;
import io.millrace.internal.queue.Spin;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The workers that exist. Methods that change it, and the counts that are not volatile, need the idle lock.
 *
 * <p>A worker is enlisted before its thread is made, so the maximum holds however many threads start workers at once.
 * After a failed start, ordinary starts pause for a time that doubles, and the supervisor tries again.
 */
final class WorkerSet {
    private static final long FIRST_RETRY_NANOS = 2_000_000;
    private static final long MAX_RETRY_NANOS = 500_000_000;

    final ResizeLog history = new ResizeLog();
    private final Engine engine;
    private final Tally ofRetired = new Tally();

    private volatile Worker[] all = new Worker[0];

    /** The workers whose thread has started. */
    private volatile int live;

    private volatile long retryDelay;
    private volatile long retryAt;
    private int peak;
    private volatile long starts;
    private long startFailures;

    WorkerSet(Engine engine) {
        this.engine = engine;
    }

    /** A snapshot, which the caller must not change. */
    Worker[] all() {
        return all;
    }

    int count() {
        return all.length;
    }

    int live() {
        return live;
    }

    /** Whether the last attempt to start a worker failed. */
    boolean startsAreFailing() {
        return retryDelay != 0;
    }

    boolean mayStart() {
        return count() < engine.limits.maxThreads && (retryDelay == 0 || System.nanoTime() - retryAt >= 0);
    }

    Worker enlist(Resize.Reason reason) {
        Worker worker = new Worker(engine, reason);
        Worker[] grown = Arrays.copyOf(all, count() + 1);
        grown[count()] = worker;
        all = grown;
        return worker;
    }

    /** Returns what went wrong, or null. Runs the user's factory, so no lock may be held. */
    @Nullable
    Throwable start(Worker worker) {
        try {
            engine.threads.startWorker(worker);
        } catch (Throwable failure) {
            if (!engine.idle.abandonStart(worker)) {
                return null;
            }
            logStartFailure(failure);
            engine.supervisor.watch();
            engine.idle.signalIfWorkWaits();
            engine.lifecycle.advance();
            return failure;
        }
        engine.idle.confirmStart(worker);
        return null;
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

    /** Logs the first failure of a series. Needs no lock. */
    private void logStartFailure(Throwable failure) {
        if (retryDelay == FIRST_RETRY_NANOS) {
            Log.write(Level.WARNING, engine.name, "could not start a worker, and will try again as needed", failure);
        }
    }

    void retired(Worker worker, Resize.Reason reason) {
        remove(worker);
        ofRetired.add(worker.picker);
        setLive(live - 1, reason);
    }

    private void remove(Worker worker) {
        while (true) {
            try {
                all = Arrays.stream(all).filter(other -> other != worker).toArray(Worker[]::new);
                return;
            } catch (OutOfMemoryError exhausted) {
                Heap.awaitRoom(); // A worker that stayed listed would keep the pool from ever terminating.
            }
        }
    }

    private void setLive(int count, Resize.Reason reason) {
        int before = live;
        live = count;
        engine.admission.refreshGate();
        try {
            history.record(before, count, reason);
            engine.observers.resized(before, count, reason);
        } catch (OutOfMemoryError exhausted) {
            // A gap in the history does less harm than a worker that is half started.
        }
    }

    /** Starts workers up to the minimum, and stops at the first failure. Takes the lock itself. */
    void startMinimum(Resize.Reason reason) {
        while (count() < engine.limits.minThreads && !engine.queues.has(RunQueues.STOPPED)) {
            if (engine.idle.startIfFewerThan(engine.limits.minThreads, reason) != null) {
                return;
            }
        }
    }

    /** Like {@link #startMinimum}, unless a start has only just failed. Takes the lock itself. */
    void retryMinimum() {
        if (count() < engine.limits.minThreads && mayStart()) {
            startMinimum(Resize.Reason.MINIMUM);
        }
    }

    /** Sees to it that the pool has a worker, or returns why it cannot. Takes the lock itself. */
    @Nullable
    Throwable ensureOne() {
        long startsBefore = starts;
        // A worker that has started will do even if it has retired again: queueing the task then starts another.
        for (int round = 0; live == 0 && starts == startsBefore && !isStartingOne(); round++) {
            Throwable failure = engine.idle.startIfFewerThan(1, Resize.Reason.DEMAND);
            if (failure != null || engine.queues.has(RunQueues.STOPPED)) {
                return live == 0 ? failure : null;
            }
            Spin.await(round);
        }
        return null;
    }

    /** A thread factory that submits to its own pool must not wait for itself. */
    private boolean isStartingOne() {
        return Arrays.stream(all).anyMatch(worker -> worker.starter == Thread.currentThread());
    }

    /** The counts of all workers, past and present. */
    Tally total() {
        Tally total = new Tally();
        total.add(ofRetired);
        for (Worker worker : all) {
            total.add(worker.picker);
        }
        return total;
    }

    int peak() {
        return peak;
    }

    long starts() {
        return starts;
    }

    long startFailures() {
        return startFailures;
    }
}
