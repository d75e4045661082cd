package io.millrace.internal.engine;

import io.millrace.Overflow;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.queue.Lane;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Carries out the {@link Overflow} policy for a task that found its lane full. */
final class Overflows {
    private static final long CALLER_RUNS_WAIT_NANOS = Duration.ofSeconds(60).toNanos();

    private final PoolContext context;
    private final Keys keys;
    private final Refusals refusals;
    private final Placement placement;
    private final RoomDeadlocks roomDeadlocks;

    /** Ends the future of a task that its handler refused, which is not counted as accepted. */
    private static final class Refused extends Abandoned {
        private static final long serialVersionUID = 1L;

        Refused() {
            super("Refused by the overflow handler");
        }
    }

    Overflows(PoolContext context, Keys keys, Refusals refusals, Placement placement, RoomDeadlocks roomDeadlocks) {
        this.context = context;
        this.keys = keys;
        this.refusals = refusals;
        this.placement = placement;
        this.roomDeadlocks = roomDeadlocks;
    }

    void apply(Route view, Object entry, long maxWait) {
        Overflow policy = context.settings().config.whenFull();
        long began = System.nanoTime();
        while (policy.kind() == Overflow.Kind.BLOCK) {
            long patience = policy.timeout().map(Limits::nanos).orElse(Limits.FOREVER);
            if (new RoomWait(placement, roomDeadlocks, view, entry, began, Math.min(patience, maxWait)).await(policy)) {
                return;
            }
            policy = context.settings().config.whenFull();
        }
        if (placement.placeWithThread(view, entry, true)) {
            return;
        }
        switch (policy.kind()) {
            case CALLER_RUNS -> runInCaller(view, entry, maxWait);
            case DISCARD -> discard(view, entry);
            case DISCARD_OLDEST -> discardOldest(view, entry);
            case HANDLER -> askHandler(view, entry, policy.userHandler().orElseThrow());
            default -> throw refusals.refuse(view, entry, Reason.QUEUE_FULL, null);
        }
    }

    private void runInCaller(Route view, Object entry, long maxWait) {
        if (RoomWait.mustNeverWait(Thread.currentThread())) {
            placement.placeBeyondCapacity(
                    view, entry, false); // Running the task would hold the thread up as a wait does.
            return;
        }
        Stack.requireRoom();
        Job<?> job = asJob(view, entry);
        if (!context.runState.holdIfRunning()) {
            throw refusals.refuse(view, entry, Reason.SHUT_DOWN, null);
        }
        try {
            if (!context.runState.isPaused() && keys.occupy(view.key, entry)) {
                runHere(job);
                return;
            }
        } finally {
            context.runState.release();
        }
        new RoomWait(
                        placement,
                        roomDeadlocks,
                        view,
                        entry,
                        System.nanoTime(),
                        Math.min(CALLER_RUNS_WAIT_NANOS, maxWait))
                .await(null);
    }

    private void runHere(Job<?> job) {
        context.counters.acceptedUnqueued.increment();
        context.counters.ranInCaller.increment();
        Worker worker = Worker.current(context);
        if (worker != null) {
            worker.runNested(job);
        } else {
            job.run(null);
        }
    }

    private void discard(Route view, Object entry) {
        requireDiscardable(view, entry);
        context.counters.acceptedUnqueued.increment();
        drop(asJob(view, entry));
    }

    private void requireDiscardable(Route view, Object entry) {
        if (Tasks.hidesItsFuture(entry instanceof Job<?> job ? job.work : entry)) {
            throw refusals.refuse(view, entry, Reason.QUEUE_FULL, null);
        }
    }

    private void discardOldest(Route view, Object entry) {
        // Beneath a lowered capacity one task makes way for one, and the rest of the backlog stays.
        long bound = Math.max(context.settings().capacity, view.backlog.lane.bounded());
        do {
            if (placement.place(view, entry, context.settings().capacity)) {
                return;
            }
            if (!evictOldest(view)) {
                if (!placement.placeWithThread(view, entry, true)) {
                    discard(view, entry);
                }
                return;
            }
        } while (!placement.place(view, entry, bound));
    }

    /** Returns false if nothing could be evicted. */
    private boolean evictOldest(Route view) {
        Job<?> victim = findVictim(view);
        if (victim != null) {
            drop(victim);
        }
        return victim != null;
    }

    /** Only a task that holds room which the new one could have. Outside work goes before what workers have submitted. */
    private @Nullable Job<?> findVictim(Route view) {
        Backlog backlog = view.backlog;
        Predicate<KeyedJob<?>> isHeldHere = job -> job.backlog == backlog && job.isHeld() && job.isExpendable();
        KeyQueue own = view.key == null ? null : keys.findTaken(view.key);
        if (own != null && own.isSetAside()) {
            return own.find(isHeldHere);
        }
        for (Lane lane : backlog.lanes()) {
            // A bare task, queued under an earlier policy, has no state to race on and so can only leave by the head.
            Object bare = backlog.pollIf(lane, entry -> !(entry instanceof Job) && !Tasks.hidesItsFuture(entry));
            Object victim = bare != null ? bare : lane.findOldest(Overflows::isExpendable);
            if (victim != null) {
                return asJob(view, victim);
            }
        }
        return backlog.lane.heldForTurn() > 0 ? keys.find(key -> !key.isSetAside(), isHeldHere) : null;
    }

    private static boolean isExpendable(Object entry) {
        return entry instanceof Job<?> job && job.isExpendable();
    }

    private void drop(Job<?> job) {
        job.endIfUnstarted(
                Outcome.DROPPED, new Abandoned("Dropped from a full queue by pool " + Log.quote(context.name)));
    }

    private void askHandler(Route view, Object entry, Overflow.Handler handler) {
        Job<?> job = asJob(view, entry);
        Runnable plain = job.hasVisibleFuture() || view.options.scope != null ? null : (Runnable) job.work;
        if (job instanceof RichJob<?> rich) {
            rich.disown();
        }
        // It is counted as accepted when it ends, since the pool cannot tell when the handler will run it.
        job.watch().countOwnDependent();
        job.onCompletion((value, failure) -> {
            if (!(failure instanceof Refused)) {
                context.counters.acceptedUnqueued.increment();
            }
        });
        boolean taken;
        try {
            taken = handler.takeOver(plain != null ? plain : new HandedOver<>(job), view.pool());
        } catch (Throwable refusal) {
            if (job.withdraw() && job.settleExceptionally(new Refused())) {
                refusals.count(view, entry, Reason.QUEUE_FULL);
            }
            throw refusal;
        }
        if (!taken) {
            requireDiscardable(view, entry);
            drop(job);
        } else if (plain != null) {
            job.endIfUnstarted(Outcome.HANDED_BACK, new Abandoned("Taken over by the overflow handler"));
        }
    }

    private static Job<?> asJob(Route view, Object entry) {
        if (entry instanceof Job<?> job) {
            return job;
        }
        // A bare task was submitted with nothing but a priority, whatever the view of the one that evicts it.
        return view.forBareTasks().newDetachedJob((Runnable) entry, null);
    }
}
