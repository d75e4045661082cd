package io.millrace.internal.engine;

import io.millrace.Resize;
import java.util.concurrent.locks.LockSupport;

/** When a parked worker ends. One with which tasks still wait stays until another has taken them. */
final class Retirement {
    private static final long RECHECK_NANOS = 10_000_000;

    private Retirement() {}

    /** For a parked worker: retires it if its time has come, and otherwise says how long it may sleep. */
    static long retireOrSleepFor(Worker worker) {
        Engine engine = worker.engine;
        Limits limits = engine.limits;
        int count = engine.workers.count();
        boolean stopped = engine.queues.has(RunQueues.STOPPED);
        if (!stopped && count <= limits.maxThreads) {
            // Whoever raises the count above the minimum is awake, and will time out in this worker's place.
            if (count <= limits.minThreads) {
                return Limits.FOREVER;
            }
            long left = limits.keepAliveNanos - (System.nanoTime() - worker.parkedAt);
            if (left > 0) {
                return left;
            }
        }
        if (RunQueues.waitWith(worker)) {
            return RECHECK_NANOS;
        }
        synchronized (engine.idle) {
            limits = engine.limits;
            count = engine.workers.count();
            if (stopped) {
                engine.idle.retire(worker, Resize.Reason.SHUTDOWN);
            } else if (count > limits.maxThreads) {
                engine.idle.retire(worker, Resize.Reason.RECONFIGURED);
            } else if (count > limits.minThreads && System.nanoTime() - worker.parkedAt >= limits.keepAliveNanos) {
                engine.idle.retire(worker, Resize.Reason.KEEP_ALIVE);
            }
        }
        return 0;
    }

    /** Retires up to {@code most} workers above the minimum that have been parked for at least {@code nanos}. */
    static void retireLongIdle(Engine engine, int most, long nanos, Resize.Reason reason) {
        synchronized (engine.idle) {
            long now = System.nanoTime();
            for (int i = 0; i < most && engine.workers.count() > engine.limits.minThreads; i++) {
                Worker oldest = engine.idle.longestParked();
                if (oldest == null || now - oldest.parkedAt < nanos || RunQueues.waitWith(oldest)) {
                    return;
                }
                engine.idle.retire(oldest, reason);
                LockSupport.unpark(oldest.thread);
            }
        }
    }
}
