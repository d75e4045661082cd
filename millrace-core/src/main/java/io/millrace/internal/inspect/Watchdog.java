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
import io.millrace.internal.support.HelperThread;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import io.millrace.internal.support.SharedTimer;
import io.millrace.internal.time.Timers;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.Retirement;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Scheduler;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The thread that samples a pool a few times a second while it is in use, which gives a task's age without a clock
 * reading for each. It also delivers findings and resizes, and logs stalls. Those run user code, so the supervisor
 * cannot do them: nothing that runs tasks may wait for this thread.
 *
 * <p>It sleeps, and later ends, when the pool is idle. To sleep it sets {@code asleep} and then looks at the pool
 * again; a worker takes its task and then reads {@code asleep}. So one of them sees the other.
 *
 * <p>In a pool of virtual threads the {@link SharedTimer} makes its first start, so that one which is soon closed needs no
 * platform thread. It counts as awake meanwhile. A pool of workers does without that timer, which would outlive it.
 */
public final class Watchdog implements HelperThread.Duty {
    private static final long FASTEST_TICK_NANOS = 2_000_000;
    private static final long SLOWEST_TICK_NANOS = 250_000_000;
    private static final long QUIET_NANOS = 100_000_000;
    private static final long RETRY_NANOS = 1_000_000_000;
    private static final int TICKS_PER_DIAGNOSIS = 4;
    private static final int TICKS_PER_REFRESH = 12;
    private static final int TICKS_PER_SKIP = 4;

    /** Leaves one sample a window, which bounds how far back a diagnosis counts. */
    private static final int MAX_SKIPS = Recorder.SAMPLES_PER_WINDOW / TICKS_PER_SKIP - 1;

    private final Scheduler scheduler;
    private final PoolContext context;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Timers timers;
    private final DiagnosisSampler sampler;
    private final Subscribers subscribers;
    private final HelperThread thread;
    private final SharedTimer.Entry firstStart;
    private volatile boolean everWoken;
    private volatile boolean asleep = true;
    private volatile long retryAt = System.nanoTime();

    /** How many runs had ended when a stall was last logged. A stall with the same count is the same episode. */
    private long loggedAtFinished = -1;

    private long adjustedAt;

    public Watchdog(Scheduler scheduler, Timers timers, DiagnosisSampler sampler) {
        this.scheduler = scheduler;
        context = scheduler.context;
        queues = scheduler.queues;
        idle = scheduler.idle;
        this.timers = timers;
        this.sampler = sampler;
        subscribers = new Subscribers(context);
        thread = new HelperThread(context.name, "watchdog", context.threads, this);
        firstStart = new SharedTimer.Entry(context.threads, true) {
            @Override
            protected void fire() {
                retryAt = System.nanoTime(); // A racing first wake-up may have failed, and put the next try off.
                wakeUp(false);
                if (asleep && isInUse()) {
                    boolean unused = set(); // The start failed, and a stuck pool has no task that would try again.
                }
            }
        };
    }

    /** Starts or wakes the thread. Runs no user code. */
    public void wake() {
        if (asleep) {
            wakeUp(true);
        }
    }

    public boolean isAsleep() {
        return asleep;
    }

    private void wakeUp(boolean mayWait) {
        if (System.nanoTime() - retryAt >= 0) {
            // An age is up to a tick too low in any case, and the wait must not make it lower.
            boolean waits = mayWait
                    && !everWoken
                    && context.settings().config.virtualThreads()
                    && tickNanos() >= SharedTimer.DELAY_NANOS;
            asleep = false;
            boolean woken = false;
            try {
                woken = waits ? firstStart.set() : thread.wake();
            } finally {
                everWoken = true;
                if (!woken) {
                    retryAt = System.nanoTime() + RETRY_NANOS;
                    asleep = true;
                    Retirement.remind(scheduler, 0);
                }
            }
        }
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

    /** A new worker leaves the observers to this thread, since no other worker is woken until it has found a task. */
    public void wakeIfResizesAreUntold() {
        if (context.observers.hasUntoldResizes()) {
            wakeUp(false);
        }
    }

    /** Workers wake the watchdog, and a pool that only waits for timers has none running. */
    public void wakeIfTimersHoldUpShutdown() {
        if (timersHoldUpShutdown()) {
            wake();
        }
    }

    private boolean timersHoldUpShutdown() {
        return subscribers.any() && context.runState.state() == PoolState.DRAINING && timers.holdsTasks();
    }

    public void close() {
        firstStart.close();
        thread.close();
        subscribers.clear();
    }

    @Override
    public void work() {
        try {
            tickWhileInUse();
        } finally {
            context.observers.resetSamplers();
        }
    }

    @Override
    public void standDown() {
        asleep = true;
        if (isInUse()) {
            asleep = false;
        }
        Retirement.remind(scheduler, 0);
    }

    @Override
    public boolean isWanted() {
        return !asleep;
    }

    @Override
    public long keepAliveNanos() {
        return context.settings().keepAliveNanos;
    }

    private void tickWhileInUse() {
        sampler.beginSampling();
        adjustedAt = System.nanoTime();
        pause(tickNanos());
        Sample last = null;
        for (int tick = 1; !thread.isClosed(); tick++) {
            Sample sample = sampler.record();
            adjustSamplers();
            boolean quiet = (last != null && sample.showsNothingSince(last)) || idle.parkedFor() > QUIET_NANOS;
            boolean goesIdle = quiet && !isInUse();
            if (subscribers.any() && (goesIdle || tick % TICKS_PER_DIAGNOSIS == 0)) {
                subscribers.deliver(sampler.diagnose().findings());
            } else if ((goesIdle || tick % TICKS_PER_REFRESH == 0) && sampler.holdsFindings()) {
                sampler.refreshHeldFindings();
            }
            logStall(sample);
            if (goesIdle) {
                sampler.endSampling(sample);
                return;
            }
            last = sample;
            pause(tickNanos());
            skipWhileLightlyUsed(sample.finished());
        }
    }

    /** Under a trickle of short tasks a sample has nothing to show, and costs more than the tasks do. */
    private void skipWhileLightlyUsed(long finishedBefore) {
        long finished = finishedBefore;
        LiveSettings settings = context.settings();
        long nanos = TICKS_PER_SKIP * tickNanos();
        for (int skipped = 0; skipped < MAX_SKIPS && !subscribers.any() && !staysInUse(); skipped++) {
            long before = finished;
            finished = idle.finishedRuns();
            if (finished == before || idle.parkedFor() > QUIET_NANOS || context.settings() != settings) {
                return;
            }
            adjustSamplers();
            pause(nanos);
        }
    }

    private void adjustSamplers() {
        long before = adjustedAt;
        adjustedAt = System.nanoTime();
        if (context.observers.any()) {
            context.observers.adjustSamplers(adjustedAt - before);
        }
    }

    /** It looks twice, since the system ends sleeps together, and so this thread's often ends as a task is submitted. */
    private boolean staysInUse() {
        if (!isInUse()) {
            return false;
        }
        pause(FASTEST_TICK_NANOS);
        return isInUse();
    }

    private long tickNanos() {
        PoolConfig config = context.settings().config;
        long wanted = Math.min(
                LiveSettings.nanos(config.diagnosisWindow()) / Recorder.SAMPLES_PER_WINDOW,
                LiveSettings.nanos(config.slowTaskThreshold()) / TICKS_PER_DIAGNOSIS);
        return Math.max(FASTEST_TICK_NANOS, Math.min(SLOWEST_TICK_NANOS, wanted));
    }

    private void pause(long nanos) {
        long began = System.nanoTime();
        for (long left = nanos; left > 0 && !thread.isClosed(); left = nanos - (System.nanoTime() - began)) {
            if (context.observers.hasUntoldResizes()) {
                context.observers.tellResizes();
            }
            thread.park(left);
        }
        Retirement.remind(scheduler, QUIET_NANOS);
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
}
