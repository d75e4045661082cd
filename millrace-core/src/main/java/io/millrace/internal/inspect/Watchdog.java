package io.millrace.internal.inspect;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.Subscription;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Subscribers;
import io.millrace.internal.evidence.Recorder;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.RunQueues;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The thread that has the {@link DiagnosisSampler} look at a pool a few times a second while the pool is in use, which is how
 * the age of a task is known without a clock reading for each. It tells of findings and resizes, and logs stalls. Those
 * are user code, and that is why this is not the supervisor's work: nothing that runs tasks waits for this thread.
 *
 * <p>It sleeps, and later ends, when the pool is idle. To sleep it sets {@code asleep} and then looks at the pool
 * again; a worker takes its task and then reads {@code asleep}. So one of them sees the other.
 */
public final class Watchdog {
    private static final long FASTEST_TICK_NANOS = 2_000_000;
    private static final long SLOWEST_TICK_NANOS = 250_000_000;
    private static final long QUIET_NANOS = 100_000_000;
    private static final long RETRY_NANOS = 1_000_000_000;
    private static final int TICKS_A_DELIVERY = 4;
    private static final int MOST_SKIPPED = 3;
    private static final int TICKS_A_SKIP = 4;

    private final PoolContext context;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Timers timers;
    private final DiagnosisSampler sampler;
    private final Subscribers subscribers;
    private volatile boolean asleep = true;
    private volatile boolean closed;
    private @Nullable Thread thread;
    private long retryAt = System.nanoTime();

    /** How many runs had ended when a stall was last logged. A stall with the same count is the same episode. */
    private long loggedAtFinished = -1;

    public Watchdog(PoolContext context, RunQueues queues, IdleWorkers idle, Timers timers, DiagnosisSampler sampler) {
        this.context = context;
        this.queues = queues;
        this.idle = idle;
        this.timers = timers;
        this.sampler = sampler;

        subscribers = new Subscribers(context);
    }

    /** Sees to it that the pool is being watched. Runs no user code. */
    public void wake() {
        if (asleep) {
            wakeUp();
        }
    }

    public boolean isAsleep() {
        return asleep;
    }

    private synchronized void wakeUp() {
        if (thread == null && !closed) {
            if (System.nanoTime() - retryAt < 0) {
                return;
            }
            try {
                thread = context.threads.startHelper("watchdog", true, this::run);
            } catch (OutOfMemoryError noThread) {
                retryAt = System.nanoTime() + RETRY_NANOS;
                return;
            }
        }
        asleep = false;
        LockSupport.unpark(thread);
    }

    public Subscription subscribe(Duration quietPeriod, Consumer<? super Finding> subscriber) {
        Objects.requireNonNull(subscriber, "subscriber");
        if (quietPeriod.isNegative()) {
            throw new IllegalArgumentException("quietPeriod is " + quietPeriod + ", but must be zero or more");
        }
        Subscription subscription = subscribers.add(LiveSettings.nanos(quietPeriod), subscriber);
        wakeIfTimersHoldUpShutdown();
        return subscription;
    }

    /** A new worker counts as a searcher, so the whole pool would wait while it told a slow observer itself. */
    public void wakeIfResizesAreUntold() {
        if (context.observers.hasUntoldResizes()) {
            wakeUp();
        }
    }

    /** Such a pool has no worker to wake the watchdog. */
    public void wakeIfTimersHoldUpShutdown() {
        if (timersHoldUpShutdown()) {
            wake();
        }
    }

    private boolean timersHoldUpShutdown() {
        return subscribers.any() && context.runState.state() == PoolState.DRAINING && timers.holdsTasks();
    }

    public synchronized void close() {
        closed = true;
        asleep = false;
        subscribers.clear();
        LockSupport.unpark(thread);
    }

    private void run() {
        synchronized (this) {
            // Waits for the starter to clear asleep, which would otherwise undo the first sleep.
            if (closed) {
                return;
            }
        }
        do {
            try {
                tickWhileInUse();
            } catch (Throwable failure) {
                Log.write(Level.ERROR, context.name, "the watchdog failed, and carries on", failure);
                pause(RETRY_NANOS);
            }
            context.observers.resetSamplers();
        } while (sleep());
    }

    private void tickWhileInUse() {
        sampler.beginStretch();
        pause(tickNanos());
        Sample last = null;
        for (int tick = 1; !closed; tick++) {
            Sample sample = sampler.record();
            context.observers.adjustSamplers(last == null ? tickNanos() : sample.at() - last.at());
            boolean quiet = (last != null && sample.showsNothingSince(last)) || idle.parkedFor() > QUIET_NANOS;
            boolean idle = quiet && !isInUse();
            if ((subscribers.any() || sampler.holdsFindings()) && (idle || tick % TICKS_A_DELIVERY == 0)) {
                subscribers.deliver(sampler.diagnose().findings());
            }
            logStall(sample);
            if (idle) {
                sampler.endStretch(sample);
                return;
            }
            last = sample;
            pause(tickNanos());
            if (sample.stats().busyThreads() == 0 && !sample.workWaits()) {
                skipWhileLightlyUsed(sample.finished());
            }
        }
    }

    /** Under a trickle of short tasks a sample has nothing to show, and costs more than the tasks do. */
    private void skipWhileLightlyUsed(long finishedBefore) {
        long finished = finishedBefore;
        for (int skipped = 0; skipped < MOST_SKIPPED && !subscribers.any() && !isInUse(); skipped++) {
            long before = finished;
            finished = idle.finishedRuns();
            if (finished == before || idle.parkedFor() > QUIET_NANOS) {
                return;
            }
            pause(TICKS_A_SKIP * tickNanos());
        }
    }

    private long tickNanos() {
        PoolConfig config = context.settings().config;
        long wanted = Math.min(
                LiveSettings.nanos(config.diagnosisWindow()) / Recorder.SAMPLES_A_WINDOW,
                LiveSettings.nanos(config.slowTaskThreshold()) / TICKS_A_DELIVERY);
        return Math.max(FASTEST_TICK_NANOS, Math.min(SLOWEST_TICK_NANOS, wanted));
    }

    private void pause(long nanos) {
        long began = System.nanoTime();
        for (long left = nanos; left > 0 && !closed; left = nanos - (System.nanoTime() - began)) {
            context.observers.tellResizes();
            Thread.interrupted();
            LockSupport.parkNanos(this, left);
        }
    }

    private void logStall(Sample sample) {
        if (sample.finished() != loggedAtFinished && context.settings().config.logStalls() && sampler.isStalled()) {
            Diagnosis diagnosis = sampler.diagnose();
            if (!diagnosis.isHealthy()) {
                loggedAtFinished = sample.finished();
                Log.write(Level.WARNING, context.name, "it is making no progress.\n" + diagnosis, null);
            }
        }
    }

    private boolean isInUse() {
        return !idle.allParked()
                || queues.hasBacklog()
                || queues.hasRoomWaiters()
                || context.observers.hasUntoldResizes()
                || timersHoldUpShutdown();
    }

    /** Returns false if the thread is to end. */
    private boolean sleep() {
        synchronized (this) {
            asleep = !closed;
        }
        if (isInUse()) {
            asleep = false;
        }
        long began = System.nanoTime();
        long patience = context.settings().keepAliveNanos;
        Thread.interrupted();
        // A host that is cleaning up interrupts daemon threads, and waits for them. This one is started again if
        // needed.
        while (asleep && System.nanoTime() - began < patience && !Thread.interrupted()) {
            LockSupport.parkNanos(this, patience - (System.nanoTime() - began));
        }
        synchronized (this) {
            if (!asleep && !closed) {
                return true;
            }
            thread = null;
            return false;
        }
    }
}
