package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.internal.support.LiveSettings;
import java.util.concurrent.locks.LockSupport;

/**
 * Decides when a parked worker ends. One that still has local tasks stays until another worker has taken them.
 *
 * <p>Setting and cancelling the system's timer adds about a quarter to the cost of a short sleep. So while the watchdog is awake
 * a worker first sleeps with no time limit, and the watchdog {@linkplain #remind reminds} it. The worker says so and then asks
 * whether the watchdog is awake; that goes to sleep and then reminds everyone. So one of them sees the other.
 */
public final class Retirement {
    private static final long RECHECK_NANOS = 10_000_000;

    /** The watchdog reminds a worker well within this time. */
    private static final long UNTIMED_FROM_NANOS = 5_000_000_000L;

    private Retirement() {}

    /** For a parked worker: retires it if its time has come, and otherwise says how long it may sleep. */
    static long retireOrSleepFor(Worker worker, boolean justParked) {
        Scheduler scheduler = worker.scheduler;
        LiveSettings settings = scheduler.context.settings();
        int count = scheduler.workers.count();
        boolean stopped = scheduler.context.runState.isStopped();
        if (!stopped && count <= settings.maxThreads) {
            // Whoever raises the count above the minimum is awake, and will time out in this worker's place.
            boolean stays = count <= settings.minThreads;
            boolean untimed = !stays && justParked && settings.keepAliveNanos >= UNTIMED_FROM_NANOS;
            if (worker.needsReminder != untimed) {
                worker.needsReminder = untimed;
            }
            if (stays || (untimed && !scheduler.wakeups.isWatchdogAsleep())) {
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

    /** Has the workers that parked at least so long ago, and with no time limit, set one. */
    public static void remind(Scheduler scheduler, long parkedNanos) {
        synchronized (scheduler.idle.lock) {
            for (Worker worker : scheduler.workers.all()) {
                if (worker.needsReminder
                        && worker.state == Worker.PARKED
                        && System.nanoTime() - worker.parkedAt >= parkedNanos) {
                    LockSupport.unpark(worker.thread);
                }
            }
        }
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
