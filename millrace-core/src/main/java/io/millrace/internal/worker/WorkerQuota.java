package io.millrace.internal.worker;

import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.sizing.AdaptiveSizing;
import io.millrace.internal.sizing.SizingStrategy;
import io.millrace.internal.support.LiveSettings;
import org.jspecify.annotations.Nullable;

/** How many workers are awake, and how many may be. It needs the idle lock. */
final class WorkerQuota {
    /** The workers that are awake and not in a declared wait. */
    int active;

    int inDeclaredWait;

    /** The size beyond which the sizing has found that threads do not help. */
    int mostThatHelp = SizingStrategy.NO_LIMIT;

    /** How many workers the sizing has lately found a small burst to need. */
    int expectedBurst;

    private final PoolContext context;
    private final WorkerSet workers;
    private final int growthAllowance;
    private int target;
    private Resize.Reason targetReason = Resize.Reason.DEMAND;

    WorkerQuota(PoolContext context, WorkerSet workers) {
        this.context = context;
        this.workers = workers;
        growthAllowance = AdaptiveSizing.initialLimit(context.cores);
        target = baseTarget(context.settings());
    }

    private static int baseTarget(LiveSettings settings) {
        return settings.config.sizing().kind() == Sizing.Kind.EAGER ? settings.sizedThreads : settings.baseThreads;
    }

    int target() {
        return target;
    }

    void setTarget(int wanted, Resize.Reason reason) {
        LiveSettings settings = context.settings();
        target = Math.min(settings.sizedThreads, Math.max(baseTarget(settings), wanted));
        targetReason = reason;
    }

    /** Lowers the target as threads retire, so a later burst is judged afresh. */
    void lapseTo(int workers) {
        setTarget(Math.min(target, workers), targetReason);
    }

    /**
     * A worker has parked. If that was for lack of work, the target shrinks: the next load may be of another kind, and
     * must not get all the parked workers before the sizing has measured it.
     */
    void parked() {
        boolean ranDry = active <= target;
        active--;
        if (ranDry && context.settings().config.sizing().kind() == Sizing.Kind.ADAPTIVE) {
            int allowance = Math.max(growthAllowance, expectedBurst);
            target = Math.min(target, Math.max(context.settings().baseThreads, 2 * active + allowance));
            mostThatHelp = active < context.settings().baseThreads ? SizingStrategy.NO_LIMIT : mostThatHelp;
        }
    }

    /** How many more may be woken for this reason; with no reason, the target is the limit. */
    int roomFor(Resize.@Nullable Reason reason) {
        if (reason == null) {
            return room();
        }
        if (reason == Resize.Reason.QUEUE_FULL) {
            return hasEnough() ? room() : roomForFullQueue();
        }
        return reason == Resize.Reason.GROUP_LIMIT ? roomForGroups() : roomBelowMaximum();
    }

    int roomForFullQueue() {
        return Math.min(context.settings().sizedThreads - active, roomBelowMaximum());
    }

    /** Under {@code adaptive()}, one waiter a core is replaced without a look at the load, until the pool has grown. */
    boolean mayReplaceUnchecked() {
        LiveSettings settings = context.settings();
        return settings.config.sizing().kind() != Sizing.Kind.ADAPTIVE
                || (target == settings.baseThreads && inDeclaredWait < settings.baseThreads);
    }

    /** Whether threads beyond the target have been found not to help. */
    boolean hasEnough() {
        return active >= mostThatHelp;
    }

    /** How many more may be woken; negative if too many are awake. */
    int room() {
        return Math.min(target - active, roomBelowMaximum());
    }

    int roomBelowMaximum() {
        return workers.currentMaximum() - inDeclaredWait - active;
    }

    /** For groups that have threads of their own. */
    int roomForGroups() {
        return context.settings().maxThreads - inDeclaredWait - active;
    }

    /** Whether urgent work may have a thread beyond the target: there is at most one such spare a core. */
    boolean maySpare() {
        return -room() < context.cores && roomBelowMaximum() > 0;
    }

    /** Whether so many are awake that not even urgent work may start. */
    boolean isExceeded() {
        return -room() > context.cores || roomForGroups() < 0;
    }

    boolean noneAwake() {
        return active + inDeclaredWait == 0;
    }

    Resize.Reason reasonToStart() {
        if (workers.count() < context.settings().baseThreads) {
            return Resize.Reason.DEMAND;
        }
        return workers.count() >= target ? Resize.Reason.WAITING_WORKER : targetReason;
    }
}
