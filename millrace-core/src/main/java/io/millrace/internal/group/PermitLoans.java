package io.millrace.internal.group;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.evidence.WaitingCode;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps tasks that hold a group's permits from deadlocking on that group.
 *
 * <p>A task that waits without a time limit for one of the pool's futures lends its permit at once to a task that the future
 * needs. It cannot go on meanwhile, so the limit holds. Of any other wait the pool knows nothing. There the task lends its
 * permit to its own children, once it has stood still for a while with none of them starting. That while is short only if
 * such a loan has lately been followed by its lender's end. It is very long, or has no end, if its
 * {@link WaitingCode} speaks against it.
 */
public final class PermitLoans {
    static final long SHORT_PATIENCE_NANOS = 10_000_000;
    static final long LONG_PATIENCE_NANOS = 1_000_000_000;
    static final long LONGEST_PATIENCE_NANOS = 30_000_000_000L;
    static final long MEMORY_NANOS = 10_000_000_000L;
    private static final long LONG_MEMORY_NANOS = 60 * MEMORY_NANOS;

    /** The supervisor looks at so many holders a tick. */
    static final int MOST_HOLDERS = 1024;

    private final Group group;

    private volatile long loansHelpUntil = System.nanoTime();

    /** What a guess waits for longer, since a lender went on waiting after its loan; and until when. */
    private volatile long extraPatience;

    private volatile long extraUntil = loansHelpUntil;

    /** Waits are timed from the group's latest loan. From an earlier one they would include the patience, and compound. */
    private volatile long lastGuessAt;

    private volatile @Nullable Offer offer;

    /** A loan that lacks only a thread. It stands for as long as the lender waits for that future. */
    private record Offer(GroupJob<?> job, Permit lender, PoolFuture<?> awaited) {}

    PermitLoans(Group group) {
        this.group = group;
    }

    /** For a holder that waits for a future. */
    void lendIfNeeded(Permit holder) {
        PoolFuture<?> awaited = holder.awaited;
        if (awaited == null || holder.borrower != null) {
            return;
        }
        if (group.virtual && !group.groups.virtualThreads.hasRoom()) {
            if (holder.thread() != null) {
                lendSharedLimit(holder, awaited);
            }
            return;
        }
        if (!hasWaitingTasks()) {
            return; // The supervisor sees to any that come later.
        }
        GroupJob<?> needed = Needs.find(awaited, job -> job.group == group && group.outOfTurn.couldStart(job, holder));
        if (needed != null && !group.outOfTurn.couldStart(needed, null)) {
            group.outOfTurn.start(needed, holder);
        }
    }

    private boolean hasWaitingTasks() {
        return group.queue.holdsTasks() || group.hasRoomWaiters();
    }

    /** Under a limit for all of a pool's virtual threads, the holder's place in that may go to a task of any group. */
    private void lendSharedLimit(Permit holder, PoolFuture<?> awaited) {
        synchronized (holder) {
            if (holder.borrower != null || (holder.standIn != null && !holder.standIn.isDone())) {
                return;
            }
            GroupJob<?> needed = Needs.find(
                    awaited,
                    job -> job.group.groups == group.groups
                            && (job.group.outOfTurn.couldStart(job, holder) || job.group.loans.findOffer(job) != null));
            if (needed != null) {
                Offer made =
                        needed.group.outOfTurn.couldStart(needed, holder) ? null : needed.group.loans.findOffer(needed);
                holder.standIn =
                        needed.group.outOfTurn.start(needed, made == null ? holder : made.lender()) ? needed : null;
            }
        }
    }

    /**
     * For a pool with no thread left, where a waiting worker could run the job but has no permit. Returns whether a holder
     * will lend one, through {@link #takeOffered}.
     */
    boolean offerLoan(GroupJob<?> job) {
        Offer found = findOffer(job);
        if (found != null) {
            offer = found;
        }
        return found != null;
    }

    /** Looks for a holder that cannot go on until the job has run. */
    private @Nullable Offer findOffer(GroupJob<?> job) {
        for (Permit holder : group.outOfTurn.holdersInTheWay(job)) {
            PoolFuture<?> awaited = holder.awaited;
            if (awaited != null
                    && group.outOfTurn.couldStart(job, holder)
                    && Needs.find(awaited, needed -> needed == job) != null) {
                return new Offer(job, holder, awaited);
            }
        }
        return null;
    }

    @Nullable
    Permit takeOffered(GroupJob<?> job) {
        Offer made = offer;
        if (made == null || made.job() != job) {
            return null;
        }
        offer = null;
        return made.lender().awaited == made.awaited() ? group.outOfTurn.takeFromQueue(job, made.lender()) : null;
    }

    /** Needs the group's lock, unless the permit has never borrowed. */
    void permitEnded(Permit permit) {
        Offer made = offer;
        if (made != null && made.lender() == permit) {
            offer = null;
        }
        if (permit.guess != null) {
            long now = System.nanoTime();
            extraPatience = Math.max(now - extraUntil < 0 ? extraPatience : 0, 2 * (now - lastGuessAt));
            extraUntil = now + LONG_MEMORY_NANOS;
        }
        if (permit.isKept()) {
            group.followUps.keptPermitEnded(permit);
        }
        if (permit.lender != null && permit.lender.wasLentToAChild()) {
            permit.lender.loanEndedAt = System.nanoTime();
        }
        Permit borrower = permit.borrower;
        if (borrower != null && permit.wasLentToAChild()) {
            borrower.loanEndedAt = System.nanoTime(); // A child that has just woken its parent often ends second.
        }
        if (permit.loanEndedAt != 0) {
            long now = System.nanoTime();
            if (now - permit.loanEndedAt < SHORT_PATIENCE_NANOS) {
                loansHelpUntil = now + MEMORY_NANOS;
                guessHelped();
            }
        }
    }

    /** For the supervisor. Returns whether the job has been started. */
    boolean lendOnAGuess(GroupJob<?> job, Permit lender, Permit.Guess guess) {
        lastGuessAt = System.nanoTime();
        lender.guess = lender.wasLentToAChild() ? Permit.Guess.CHILD : guess;
        return group.outOfTurn.start(job, lender);
    }

    void guessHelped() {
        extraPatience = 0;
    }

    /** A group whose calls have proved to be merely slow waits longer than they take. */
    long afterWrongGuesses(long patience, long now) {
        return Math.min(LONGEST_PATIENCE_NANOS, patience + (now - extraUntil < 0 ? extraPatience : 0));
    }

    /** For the supervisor. {@code anyFinished} is whether a worker has ended a task since the last tick. */
    void tick(long now, boolean anyFinished) {
        if (group.isHeldBack() || !hasWaitingTasks()) {
            return;
        }
        if (!group.hasStartable() || group.queue.sorter.isInUse()) {
            group.permits(MOST_HOLDERS).forEach(this::lendIfNeeded);
        }
        group.followUps.tick(now);
        if (!group.queue.children.any()) {
            return;
        }
        Map<Parent, GroupJob<?>> oldestChildren = new LinkedHashMap<>();
        synchronized (group.lock) {
            group.queue.children.byParent.forEach(
                    (parent, jobs) -> oldestChildren.put(parent, jobs.iterator().next()));
        }
        oldestChildren.forEach((submitter, child) -> {
            Parent parent = submitter.heir();
            if (parent == null || !parent.isWaiting()) {
                submitter.waitingSince = 0;
            } else if (submitter.waitingSince == 0) {
                submitter.waitingSince = now;
            } else if (now - submitter.waitingSince >= patience(parent, child, now)
                    && child.nextToRun() instanceof GroupJob<?> next
                    && next.group == group) {
                rescue(parent, next, now - submitter.waitingSince, now, anyFinished);
            }
        });
    }

    private long patience(Parent parent, GroupJob<?> child, long now) {
        PoolFuture<?> awaited = parent.permit == null ? null : parent.permit.awaited;
        if (awaited != null) {
            return child.isPartOfAny(Set.of(awaited))
                    ? 0
                    : awaited instanceof Job ? LiveSettings.FOREVER : LONG_PATIENCE_NANOS;
        }
        // A child that lacks only a thread needs no loan, so a wrong guess does no harm.
        boolean harmless = hasNeededFuture(parent, child) && group.outOfTurn.couldStart(child, null);
        return harmless || now - loansHelpUntil < 0
                ? SHORT_PATIENCE_NANOS
                : afterWrongGuesses(LONG_PATIENCE_NANOS, now);
    }

    private void rescue(Parent parent, GroupJob<?> child, long stillNanos, long now, boolean anyFinished) {
        if (group.outOfTurn.couldStart(child, null)) {
            if (!anyFinished) {
                group.outOfTurn.start(child, null); // It is a thread that is lacking.
            }
        } else if (parent.permit != null && parent.permit.group == group) {
            if (mayWaitFor(parent, child, stillNanos, now)) {
                lendOnAGuess(child, parent.permit, Permit.Guess.CHILD);
            }
        } else if (parent.permit != null
                && stillNanos >= LONG_PATIENCE_NANOS
                && waitsOnlyFor(parent.permit.group)
                && mayWaitFor(parent, child, stillNanos, now)) {
            group.permits(MOST_HOLDERS).stream()
                    .filter(holder -> holder.borrower == null)
                    .findFirst()
                    .ifPresent(holder -> group.outOfTurn.start(child, holder));
        }
    }

    /** A wrong guess passes the limit, so a task that only makes a slow call must not be taken to wait for its child. */
    private boolean mayWaitFor(Parent parent, GroupJob<?> child, long stillNanos, long now) {
        Job<?> parkedOn = parent.parkedOnJob();
        if (parkedOn != null) {
            return (parkedOn instanceof GroupJob<?> job && job.group == group)
                    || Needs.find(parkedOn, needed -> needed.group == group) != null
                    || stillNanos >= LONGEST_PATIENCE_NANOS;
        }
        WaitingCode site = parent.site;
        if (site == null || now - parent.siteSeenAt >= Math.min(stillNanos, LONG_PATIENCE_NANOS)) {
            site = parent.waitingCode(child);
            parent.site = site;
            parent.siteSeenAt = now;
        }
        return switch (site) {
            case OWN -> true;
            case UNRELATED -> false;
            case LIBRARY ->
                now - loansHelpUntil < 0
                        || stillNanos
                                >= (hasNeededFuture(parent, child) ? LONG_PATIENCE_NANOS : LONGEST_PATIENCE_NANOS);
        };
    }

    private static boolean hasNeededFuture(Parent parent, GroupJob<?> child) {
        return parent.waitsForAFuture() && (Tasks.hidesItsFuture(child.work) || child.isWatched());
    }

    /** Whether the two groups wait for each other: every holder here is waiting, with children queued in the other. */
    private boolean waitsOnlyFor(Group other) {
        Set<Permit> parents = new HashSet<>();
        synchronized (other.lock) {
            for (Parent submitter : other.queue.children.byParent.keySet()) {
                Parent parent = submitter.heir();
                if (parent != null && parent.permit != null && parent.isWaiting()) {
                    parents.add(parent.permit);
                }
            }
        }
        return other.running() >= other.limit() && parents.containsAll(group.permits(Integer.MAX_VALUE));
    }
}
