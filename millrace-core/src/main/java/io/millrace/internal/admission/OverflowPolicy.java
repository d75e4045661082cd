package io.millrace.internal.admission;

import io.millrace.Overflow;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.gate.KeyQueue;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.gate.Keys;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.group.GroupLevel;
import io.millrace.internal.group.Permit;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Worker;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Carries out the {@link Overflow} policy for a task that found its lane full. */
public final class OverflowPolicy {
    private static final long CALLER_RUNS_WAIT_NANOS = Duration.ofSeconds(60).toNanos();

    private final PoolContext context;
    private final Keys keys;
    private final Refusals refusals;
    private final Placement placement;
    private final RoomDeadlocks roomDeadlocks;

    /** Ends the future of a task that its handler refused, which is not counted as accepted. */
    private static final class Refused extends PoolCancellation {
        private static final long serialVersionUID = 1L;

        Refused() {
            super("Refused by the overflow handler");
        }
    }

    public OverflowPolicy(
            PoolContext context, Keys keys, Refusals refusals, Placement placement, RoomDeadlocks roomDeadlocks) {
        this.context = context;
        this.keys = keys;
        this.refusals = refusals;
        this.placement = placement;
        this.roomDeadlocks = roomDeadlocks;
    }

    void apply(Route route, Object entry, long maxWait) {
        Overflow policy = route.whenFull();
        long began = System.nanoTime();
        while (policy.kind() == Overflow.Kind.BLOCK) {
            long timeout = policy.timeout().map(LiveSettings::nanos).orElse(LiveSettings.FOREVER);
            if (new RoomWait(placement, roomDeadlocks, route, entry, began, Math.min(timeout, maxWait)).await(policy)) {
                return;
            }
            policy = route.whenFull();
        }
        if (placement.placeWithThread(route, entry, true)) {
            return;
        }
        switch (policy.kind()) {
            case CALLER_RUNS -> runInCaller(route, entry, maxWait);
            case DISCARD -> discard(route, entry);
            case DISCARD_OLDEST -> discardOldest(route, entry);
            case HANDLER -> askHandler(route, entry, policy.userHandler().orElseThrow());
            default -> throw refusals.refuse(route, entry, Reason.QUEUE_FULL, null);
        }
    }

    private void runInCaller(Route route, Object entry, long maxWait) {
        if (RoomWait.mustNeverWait(Thread.currentThread())) {
            // Running the task would hold the thread up as a wait does.
            placement.placeBeyondCapacity(route, entry, false);
            return;
        }
        StackGuard.requireHeadroom();
        Job<?> job = asJob(route, entry);
        if (!context.runState.holdIfRunning()) {
            throw refusals.refuse(route, entry, Reason.SHUT_DOWN, null);
        }
        try {
            if (!context.runState.isPaused() && runIfAllowed(route, job)) {
                return;
            }
        } finally {
            context.runState.release();
        }
        new RoomWait(
                        placement,
                        roomDeadlocks,
                        route,
                        entry,
                        System.nanoTime(),
                        Math.min(CALLER_RUNS_WAIT_NANOS, maxWait))
                .await(null);
    }

    /** Returns false if its key is taken, or its group has no permit for it. */
    private boolean runIfAllowed(Route route, Job<?> job) {
        if (!(job instanceof GroupJob<?> grouped)) {
            boolean free = keys.occupy(route.key, job);
            if (free) {
                runHere(route, job);
            }
            return free;
        }
        // A submitter that holds a permit of the same group does nothing else meanwhile, and so can lend it.
        Permit permit = grouped.group.outOfTurn.claim(grouped, Permit.current());
        boolean[] ran = {false};
        if (permit != null) {
            permit.run(() -> {
                ran[0] = keys.occupy(route.key, job);
                if (ran[0]) {
                    runHere(route, job);
                }
            });
        }
        return ran[0];
    }

    private void runHere(Route route, Job<?> job) {
        route.counters.acceptedUnqueued.increment();
        route.counters.ranInCaller.increment();
        Worker worker = Worker.current(context);
        if (worker != null) {
            worker.runNested(job);
        } else {
            job.run(null);
        }
    }

    private void discard(Route route, Object entry) {
        requireDiscardable(route, entry);
        route.counters.acceptedUnqueued.increment();
        drop(asJob(route, entry));
    }

    private void requireDiscardable(Route route, Object entry) {
        if (Tasks.hidesItsFuture(Job.workOf(entry))) {
            throw refusals.refuse(route, entry, Reason.QUEUE_FULL, null);
        }
    }

    private void discardOldest(Route route, Object entry) {
        // If the capacity was lowered below the queue's length, still evict only one task for each new one.
        long bound = Math.max(route.level.capacity(), route.level.lane.bounded());
        do {
            if (placement.place(route, entry, route.level.capacity())) {
                return;
            }
            if (!evictOldest(route)) {
                if (!placement.placeWithThread(route, entry, true)) {
                    discard(route, entry);
                }
                return;
            }
        } while (!placement.place(route, entry, bound));
    }

    /** Returns false if nothing could be evicted. */
    private boolean evictOldest(Route route) {
        Job<?> victim = findVictim(route);
        if (victim != null) {
            drop(victim);
        }
        return victim != null;
    }

    /**
     * Finds the oldest task whose eviction would make room for the new one. Outside work goes before what workers have
     * submitted.
     */
    private @Nullable Job<?> findVictim(Route route) {
        LevelQueue level = route.level;
        Predicate<KeyedJob<?>> isHeldHere = job -> job.level == level && job.isHeld() && job.mayBeDropped();
        KeyQueue own = route.key == null ? null : keys.findTaken(route.key);
        if (own != null && own.isSetAside()) {
            return own.find(isHeldHere);
        }
        if (level instanceof GroupLevel grouped && grouped.group.queue.sorter.isInUse()) {
            return grouped.group.queue.sorter.findVictim(grouped, route.tenant);
        }
        for (Lane lane : level.lanes()) {
            // A bare task, queued under an earlier policy, has no state to race on and so can only leave by the head.
            Object bare = level.pollIf(lane, entry -> !(entry instanceof Job) && !Tasks.hidesItsFuture(entry));
            Object victim = bare != null ? bare : lane.findOldest(OverflowPolicy::isExpendable);
            if (victim != null) {
                return asJob(route, victim);
            }
        }
        return level.lane.heldForTurn() > 0 ? keys.find(key -> !key.isSetAside(), isHeldHere) : null;
    }

    private static boolean isExpendable(Object entry) {
        return entry instanceof Job<?> job && job.mayBeDropped();
    }

    private void drop(Job<?> job) {
        job.endIfUnstarted(
                Outcome.DROPPED, new PoolCancellation("Dropped from a full queue by pool " + Text.quote(context.name)));
    }

    private void askHandler(Route route, Object entry, Overflow.Handler handler) {
        Job<?> job = asJob(route, entry);
        Runnable plain = job.hasVisibleFuture() || route.options.scope != null ? null : (Runnable) job.work;
        if (job instanceof RichJob<?> rich) {
            rich.dropTimeouts();
        }
        // It is counted as accepted when it ends, since the pool cannot tell when the handler will run it.
        job.waiters().countOwnDependent();
        job.onCompletion((value, failure) -> {
            if (!(failure instanceof Refused)) {
                route.counters.acceptedUnqueued.increment();
            }
        });
        boolean taken;
        try {
            taken = handler.takeOver(plain != null ? plain : new HandlerTask<>(job), route.pool());
        } catch (Throwable refusal) {
            if (job.preventStart() && job.failAndWake(new Refused())) {
                refusals.count(route, entry, Reason.QUEUE_FULL);
            }
            throw refusal;
        }
        if (!taken) {
            requireDiscardable(route, entry);
            drop(job);
        } else if (plain != null) {
            job.endIfUnstarted(Outcome.HANDED_BACK, new PoolCancellation("Taken over by the overflow handler"));
        }
    }

    private static Job<?> asJob(Route route, Object entry) {
        if (entry instanceof Job<?> job) {
            return job;
        }
        // A bare task was submitted with nothing but a priority, whatever the view of the one that evicts it.
        return route.forBareTasks().newDetachedJob((Runnable) entry, null);
    }
}
