package io.millrace.internal.engine;

import io.millrace.PoolConfig;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.sizing.OverloadDetector;
import io.millrace.internal.unowned.StandIn;
import java.time.Duration;

/** The supervisor's part in shedding: under overload it has stale tasks failed, so that the rest start in time. */
final class Shedding {
    private final PoolContext context;
    private final RunQueues queues;
    private final Expiries expiries;
    private final OverloadDetector[] detectors = {new OverloadDetector(), new OverloadDetector(), new OverloadDetector()
    };

    Shedding(PoolContext context, RunQueues queues, Expiries expiries) {
        this.context = context;
        this.queues = queues;
        this.expiries = expiries;
    }

    /** Returns how long the next tick may wait. */
    long tick(long now) {
        PoolConfig config = context.settings().config;
        if (config.sheddingTarget().isEmpty() || context.runState.isPaused()) {
            rest();
            return Limits.FOREVER;
        }
        Duration target = config.sheddingTarget().orElseThrow();
        long targetNanos = Limits.nanos(target);
        long interval = Limits.nanos(config.sheddingInterval().orElseThrow());
        boolean lowerWasShed = false;
        for (int priority = detectors.length - 1; priority >= 0; priority--) {
            Backlog backlog = queues.all[priority];
            boolean late = backlog.oldestWaitNanos(now) > targetNanos;
            if (detectors[priority].isOverloaded(late, interval, now) && late && !lowerWasShed) {
                lowerWasShed = shed(backlog, target, now);
            }
        }
        return Math.min(targetNanos, interval) / 8;
    }

    private boolean shed(Backlog backlog, Duration target, long now) {
        String why = "Shed by overloaded pool " + Log.quote(context.name) + " after waiting more than "
                + target.toMillis() + " ms";
        boolean[] any = {false};
        for (Lane lane : backlog.lanes()) {
            lane.forEachNewlyOlderThan(Limits.nanos(target), now, entry -> {
                if (entry instanceof Job<?> job && job.isExpendable() && hasCallerToTell(job)) {
                    expiries.execute(() -> job.endIfUnstarted(Outcome.SHED, new Deadline.Expired(why)));
                    any[0] = true;
                }
            });
        }
        return any[0];
    }

    /** A task executed through an unowned executor is part of a future, but its caller holds none. */
    private static boolean hasCallerToTell(Job<?> job) {
        return job.hasVisibleFuture() && (job.isCallable() || !(job.work instanceof StandIn));
    }

    void rest() {
        for (OverloadDetector detector : detectors) {
            detector.reset();
        }
    }
}
