package io.millrace.internal.time;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.support.Log;
import java.lang.System.Logger.Level;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** What shutting down does to timers: periodic ones end, and closing also cancels those that are not yet due. */
public final class TimerShutdown {
    /** A retry is part of an accepted task, so closing waits for it, while the task's back-offs add up to no more than this. */
    static final long RETRY_GRACE_NANOS = 2_000_000_000;

    private final PoolContext context;
    private final Timers timers;

    /** The periodic timers that are live, whether pending or running. */
    final Set<PeriodicTimer> periodic = ConcurrentHashMap.newKeySet();

    /** Set before the pending timers are listed, and read after a timer is set, so none is missed. */
    private volatile boolean closing;

    private final AtomicLong lateTimers = new AtomicLong();

    TimerShutdown(PoolContext context, Timers timers) {
        this.context = context;
        this.timers = timers;
    }

    boolean isClosing() {
        return closing;
    }

    public void cancelPeriodic() {
        for (PeriodicTimer timer : periodic) {
            timer.cancel(false);
        }
    }

    /** Begins the drain, and cancels every timer that is not yet due, be it set now or later. */
    public void close(Runnable drain) {
        int periodicTimers = periodic.size();
        closing = true;
        drain.run();
        int cancelled = 0;
        List<Timer> pending = timers.pending();
        Collections.reverse(pending);
        while (!pending.isEmpty()) {
            // Taken off the list, so that each can be collected as soon as it has ended.
            cancelled += cancelIfNotDue(pending.remove(pending.size() - 1)) ? 1 : 0;
        }
        if (cancelled > 0) {
            String also = periodicTimers > 0 ? ", and " + periodicTimers + " periodic" : "";
            Log.write(
                    Level.WARNING,
                    context.name,
                    "closing cancelled " + cancelled + " timer(s) not yet due" + also,
                    null);
        }
    }

    /** For a timer that has just been set, which a draining task may do. */
    void cancelIfClosing(Timer timer) {
        if (closing) {
            context.runState.hold(); // Termination logs the count.
            try {
                lateTimers.addAndGet(cancelIfNotDue(timer) ? 1 : 0);
            } finally {
                context.runState.release();
            }
        }
    }

    private static boolean cancelIfNotDue(Timer timer) {
        return timer.getDelay(TimeUnit.NANOSECONDS) > (timer instanceof RetryTimer ? RETRY_GRACE_NANOS : 0)
                && timer.cancelIfPending();
    }

    public void logLateTimers() {
        long late = lateTimers.get();
        if (late > 0) {
            Log.write(
                    Level.WARNING, context.name, "closing cancelled " + late + " timer(s) set while it drained", null);
        }
    }
}
