package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.events.CallbackSites;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.InheritingContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.gate.Key;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.limit.TenantQueues;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Runner;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** A job of a group, which runs only under a {@link Permit}. It may have a key too, which it waits for first. */
public final class GroupJob<T extends @Nullable Object> extends KeyedJob<T> {
    public final Group group;
    final @Nullable Key tenant;

    /** The task that submitted it, which may come to wait for it. Forgotten once it has run. */
    volatile @Nullable Parent parent = Parent.ofCurrentThread();

    /** The class of the user's task, which outlasts that. */
    final Class<?> taskClass;

    final int firstSite;

    /** Whether the queue has {@linkplain GroupQueue#track notes} of it. Written under the group's lock. */
    volatile boolean tracked;

    /** Set if it is a follow-up. Written under the group's lock. */
    FollowUps.@Nullable Kind followUp;

    /** Whether its submitter was let in by another task's leaving the queue. That thread only. */
    private boolean waitedForRoom;

    /** Whether its submitter has given it a permit and a thread. That thread only. */
    boolean startedUnqueued;

    // Guarded by the group's lock.
    TenantQueues.@Nullable Node node;
    TenantQueues.@Nullable Tenant countedBehindKey;

    /** The thread that is to run it, if that inherits from its submitter. Forgotten once it has run. */
    InheritingContext.@Nullable Heir heir;

    private volatile @Nullable Permit permit;
    private boolean ranOnALoan;

    public GroupJob(
            Origin origin,
            GroupLevel level,
            @Nullable Key tenant,
            Object work,
            boolean callable,
            boolean detached,
            @Nullable CapturedContext context) {
        super(origin, level, work, callable, detached, context);
        this.group = level.group;
        this.tenant = tenant;
        heir = context instanceof InheritingContext inheriting ? inheriting.heir() : null;
        taskClass = requireNonNull(Tasks.unwrap(work)).getClass();
        firstSite = group.declared ? CallbackSites.firstOf(taskClass) : CallbackSites.NONE;
        if (tenant != null) {
            group.queue.sorted.useTenants();
        }
    }

    @Override
    public void onQueued() {
        super.onQueued();
        // A child that has its thread needs no loan, and is spared the group's lock.
        Parent submitter = fromTimer || startedUnqueued ? null : parent;
        int site = fromTimer || followUp != null ? CallbackSites.NONE : group.followUps.siteOf(work);
        if (isUnstarted()
                && (submitter != null
                        || site != CallbackSites.NONE
                        || followUp != null
                        || (tenant != null && isHeld()))) {
            group.queue.track(this, submitter, site);
        }
        if (followUp != null) {
            group.followUps.lendIfCertain(this);
        }
    }

    public void setWaitedForRoom(boolean waited) {
        waitedForRoom = waited;
    }

    boolean waitedForRoom() {
        return waitedForRoom;
    }

    @Override
    public void laterAttemptOf(RichJob<?> first) {
        super.laterAttemptOf(first);
        followUp = ((GroupJob<?>) first).followUp;
    }

    @Override
    public void endOpen(@Nullable Object result, @Nullable Throwable failure) {
        if (followUp != null && ranOnALoan) {
            group.followUps.endBorrower(followUp, () -> super.endOpen(result, failure));
        } else {
            super.endOpen(result, failure);
        }
    }

    /** Whether a task that holds one of its group's permits has submitted it, or has inherited it. */
    boolean isChildOfAHolder() {
        Parent submitter = parent;
        Parent heir = submitter == null ? null : submitter.heir();
        return heir != null && heir.permit != null && heir.permit.group == group;
    }

    @Override
    protected T call(@Nullable Runner runner) throws Exception {
        Permit held = Permit.current();
        if (held != null && held.entry() == this) {
            ranOnALoan = held.borrowed;
            permit = held;
            group.exchange.started(held);
        }
        group.queue.untrack(this);
        return super.call(runner);
    }

    @Override
    protected void countCompleted(@Nullable Runner runner) {
        origin.counters.count(Outcome.COMPLETED);
        if (runner instanceof Worker worker) {
            worker.picker.countOtherRun();
        }
    }

    @Override
    protected void onOutcome(Outcome outcome, @Nullable Throwable cause, @Nullable Object task, boolean passedOn) {
        if (outcome == Outcome.FAILED || outcome == Outcome.EXPIRED) {
            noteAsyncFailure();
        }
        super.onOutcome(outcome, cause, task, passedOn);
    }

    @Override
    protected void cleanUp(@Nullable Runner runner) {
        try {
            group.queue.untrack(this);
            parent = null;
            heir = null;
        } finally {
            super.cleanUp(runner);
        }
    }

    @Nullable
    Permit permit() {
        return permit;
    }

    /** Lets go of a permit that has ended, which the user's future would otherwise keep. */
    void forget(Permit ended) {
        if (permit == ended) {
            permit = null;
        }
    }

    /** Whether no earlier task of its key is left. It takes no lock. */
    boolean isAtFrontOfKey() {
        return nextToRun() == this;
    }

    @Override
    public Runnable keepPermit(CompletionStage<?> stage) {
        Permit held = permit;
        // The only limit of the pool's own group is one on threads, and a stage holds none.
        return held == null || !group.declared ? () -> {} : held.keep(stage);
    }

    @Override
    public void noteAsyncFailure() {
        Permit held = permit;
        if (held != null) {
            held.noteFailure();
        }
    }

    @Override
    public boolean couldRunOn(Runner runner) {
        return !group.virtual
                && !group.groups.dispatcher.canAddThreadFor(group)
                && (group.outOfTurn.couldStart(this, Permit.heldBy(runner)) || group.loans.offerLoan(this));
    }

    @Override
    public boolean runOutOfTurn(Runner runner) {
        Permit claimed = group.virtual ? null : group.outOfTurn.takeFromQueue(this, Permit.current());
        if (claimed == null) {
            claimed = group.loans.takeOffered(this);
        }
        if (claimed == null) {
            return false;
        }
        claimed.run(() -> runner.stack.runNested(this));
        return true;
    }
}
