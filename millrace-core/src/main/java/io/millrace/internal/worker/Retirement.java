package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.internal.support.LiveSettings;
import java.util.concurrent.locks.LockSupport;

/** Decides when a parked worker ends. One that still has local tasks stays until another worker has taken them. */
public final class Retirement {
    private static final long RECHECK_NANOS = 10_000_000;

    private Retirement() {}

    /** For a parked worker: retires it if its time has come, and otherwise says how long it may sleep. */
    static long retireOrSleepFor(Worker worker) {
        Scheduler scheduler = worker.scheduler;
        LiveSettings settings = scheduler.context.settings();
        int count = scheduler.workers.count();
        boolean stopped = scheduler.context.runState.isStopped();
        if (!stopped && count <= settings.maxThreads) {
            // Whoever raises the count above the minimum is awake, and will time out in this worker's place.
            if (count <= settings.minThreads) {
                return LiveSettings.FOREVER;
            }
            long left = settings.keepAliveNanos - (System.nanoTime() - worker.parkedAt);
            if (left > 0) {
                return left;
            }
        }
        if (worker.hasLocalTasks()) {
            return RECHECK_NANOS;
        }
        synchronized (scheduler.idle.lock) {
            settings = scheduler.context.settings();
            count = scheduler.workers.count();
            if (stopped) {
                scheduler.idle.retire(worker, Resize.Reason.SHUTDOWN);
            } else if (count > settings.maxThreads) {
                scheduler.idle.retire(worker, Resize.Reason.RECONFIGURED);
            } else if (count > settings.minThreads && System.nanoTime() - worker.parkedAt >= settings.keepAliveNanos) {
                scheduler.idle.retire(worker, Resize.Reason.KEEP_ALIVE);
            }
        }
        return 0;
    }

    /** Retires up to {@code most} workers above the minimum that have been parked for at least {@code nanos}. */
    public static void retireLongIdle(Scheduler scheduler, int most, long nanos, Resize.Reason reason) {
        synchronized (scheduler.idle.lock) {
            long now = System.nanoTime();
            for (int i = 0; i < most && scheduler.workers.count() > scheduler.context.settings().minThreads; i++) {
                Worker oldest = scheduler.idle.longestParked();
                if (oldest == null || now - oldest.parkedAt < nanos || oldest.hasLocalTasks()) {
                    return;
                }
                scheduler.idle.retire(oldest, reason);
                LockSupport.unpark(oldest.thread);
            }
        }
    }
}
