package io.millrace.internal.engine;

import io.millrace.Resize;
import io.millrace.Sizing;

/** How many workers are awake, and how many may be. Only {@link IdleWorkers} uses it, under the idle lock. */
final class Quota {
    /** The workers that are awake and not in a declared wait. */
    int active;

    int inDeclaredWait;

    private final Engine engine;
    private int target;
    private Resize.Reason targetReason = Resize.Reason.DEMAND;

    Quota(Engine engine) {
        this.engine = engine;
        target = restingTarget(engine.limits);
    }

    private static int restingTarget(Limits limits) {
        return limits.config.sizing().kind() == Sizing.Kind.EAGER ? limits.maxThreads : limits.baseThreads;
    }

    int target() {
        return target;
    }

    void setTarget(int wanted, Resize.Reason reason) {
        Limits limits = engine.limits;
        target = Math.min(limits.maxThreads, Math.max(restingTarget(limits), wanted));
        targetReason = reason;
    }

    /** What the sizing once allowed lapses with the threads, so a later burst is judged afresh. */
    void lapseTo(int workers) {
        setTarget(Math.min(target, workers), targetReason);
    }

    /** How many more may be woken; negative if too many are awake. */
    int room() {
        return Math.min(target - active, roomBelowMaximum());
    }

    int roomBelowMaximum() {
        return engine.limits.maxThreads - inDeclaredWait - active;
    }

    /** Whether urgent work may have a thread beyond the target: there is at most one such spare a core. */
    boolean maySpare() {
        return -room() < engine.cores && roomBelowMaximum() > 0;
    }

    /** Whether so many are awake that not even urgent work may start. */
    boolean isExceeded() {
        return -room() > engine.cores || roomBelowMaximum() < 0;
    }

    boolean noneAwake() {
        return active + inDeclaredWait == 0;
    }

    Resize.Reason reasonToStart() {
        if (engine.workers.count() < engine.limits.baseThreads) {
            return Resize.Reason.DEMAND;
        }
        return engine.workers.count() >= target ? Resize.Reason.WAITING_WORKER : targetReason;
    }
}
