package io.millrace.internal.group;

import static java.util.Objects.requireNonNull;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.Stage;
import io.millrace.internal.worker.Worker;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps tasks that hold a group's permits from deadlocking on that group.
 *
 * <p>A task that waits without a time limit for one of the pool's futures lends its permit at once to a task that the future
 * needs. It cannot go on meanwhile, so the limit holds. Of any other wait the pool knows nothing. There the task lends its
 * permit to its own children, once it has stood still for a while with none of them starting. That while is short if the
 * child has a future that something depends on, or if such a loan has lately been followed by its lender's end.
 */
public final class PermitLoans {
    static final long SHORT_PATIENCE_NANOS = 10_000_000;
    static final long LONG_PATIENCE_NANOS = 1_000_000_000;
    static final long MEMORY_NANOS = 10_000_000_000L;

    /** So many places beyond the capacity may one task take with no wait, in a queue that has been seen to feed itself. */
    private static final int CREDIT = 1024;

    /** The supervisor looks at so many holders a tick. */
    static final int MOST_HOLDERS = 1024;

    final StageLoans toStages;
    private final Group group;

    private volatile long loansHelpUntil = System.nanoTime();
    private volatile long creditUntil = loansHelpUntil;

    PermitLoans(Group group) {
        this.group = group;
        toStages = new StageLoans(group);
    }

    /** For a holder that waits for a future. */
    void lendIfNeeded(Permit holder) {
        PoolFuture<?> awaited = holder.awaited;
        GroupJob<?> needed = awaited == null || holder.borrower != null ? null : findNeeded(awaited);
        if (needed != null && !group.couldStartOutOfTurn(needed, null)) {
            group.groups.startOutOfTurn(needed, holder);
        }
    }

    /** Walks back from a future, through stages and through tasks that wait in their turn, to a waiting job of this group. */
    private @Nullable GroupJob<?> findNeeded(PoolFuture<?> awaited) {
        Set<PoolFuture<?>> seen = Collections.newSetFromMap(new IdentityHashMap<>(4));
        ArrayDeque<PoolFuture<?>> open = new ArrayDeque<>(List.of(awaited));
        for (PoolFuture<?> future = open.poll(); future != null; future = open.poll()) {
            if (future.isDone() || !seen.add(future)) {
                continue;
            }
            if (future instanceof Job<?> job) {
                if (job.nextToRun() instanceof GroupJob<?> next) {
                    if (next.group == group) {
                        return next;
                    }
                    next.group.loans.addAwaitedIfStuck(open);
                }
                Permit permit = job instanceof GroupJob<?> running ? running.permit() : null;
                Worker runner = Worker.running(job);
                PoolFuture<?> further = permit != null ? permit.awaited : runner != null ? runner.waits.future() : null;
                if (further != null) {
                    open.add(further);
                }
            }
            if (!(future instanceof Stage<?> stage) || stage.needsAllSources()) {
                future.forEachSource(open::add);
            }
        }
        return null;
    }

    /** If every permit is held by a task that waits for a future, a job of this group needs one of those futures. */
    private void addAwaitedIfStuck(ArrayDeque<PoolFuture<?>> open) {
        if (group.running() < group.limit()) {
            return;
        }
        List<@Nullable PoolFuture<?>> awaited = group.permits(MOST_HOLDERS).stream()
                .<@Nullable PoolFuture<?>>map(permit -> permit.awaited)
                .toList();
        if (awaited.stream().allMatch(Objects::nonNull)) {
            awaited.forEach(future -> open.add(requireNonNull(future)));
        }
    }

    /** Needs the group's lock, unless the permit has never borrowed. */
    void permitEnded(Permit permit) {
        if (permit.isKept()) {
            toStages.keptPermitEnded(permit);
        }
        if (permit.lender != null && permit.lender.lentOnAGuess) {
            permit.lender.loanEndedAt = System.nanoTime();
        }
        if (permit.loanEndedAt != 0) {
            long now = System.nanoTime();
            if (now - permit.loanEndedAt < SHORT_PATIENCE_NANOS) {
                loansHelpUntil = now + MEMORY_NANOS;
            }
        }
    }

    /** For the supervisor. {@code anyFinished} is whether a worker has ended a task since the last tick. */
    void tick(long now, boolean anyFinished) {
        if (group.isHeldBack() || !group.queue.holdsTasks()) {
            return;
        }
        if (!group.hasStartable() || group.queue.sorter.isInUse()) {
            group.permits(MOST_HOLDERS).forEach(this::lendIfNeeded);
        }
        if (group.hasRoomWaiters() && isOutOfRoomForGood(new HashSet<>())) {
            giveCredit(now);
        }
        toStages.tick(now);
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
                rescue(parent, next, now - submitter.waitingSince >= LONG_PATIENCE_NANOS, anyFinished);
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
        boolean needed = parent.waitsForAFuture() && (Tasks.hidesItsFuture(child.work) || child.isWatched());
        return needed || now - loansHelpUntil < 0 ? SHORT_PATIENCE_NANOS : LONG_PATIENCE_NANOS;
    }

    private void rescue(Parent parent, GroupJob<?> child, boolean longStill, boolean anyFinished) {
        if (group.couldStartOutOfTurn(child, null)) {
            if (!anyFinished) {
                group.groups.startOutOfTurn(child, null); // It is a thread that is lacking.
            }
        } else if (parent.permit != null && parent.permit.group == group) {
            parent.permit.lentOnAGuess = true;
            group.groups.startOutOfTurn(child, parent.permit);
        } else if (parent.permit != null && longStill && waitsOnlyFor(parent.permit.group)) {
            group.permits(MOST_HOLDERS).stream()
                    .filter(holder -> holder.borrower == null)
                    .findFirst()
                    .ifPresent(holder -> group.groups.startOutOfTurn(child, holder));
        }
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

    /**
     * For a holder of any group's permit that has found this group's queue full: whether it may pass the capacity. It may if
     * only tasks that wait like itself could make room. For a second after that, other holders have some credit too, since
     * passing in turn would leave one thread working.
     */
    public boolean letsPass(Permit holder) {
        long now = System.nanoTime();
        holder.awaitsRoomIn = group;
        if (now - creditUntil < 0 && holder.overdraft < CREDIT) {
            holder.asParent();
            holder.overdraft++;
            creditUntil = now + LONG_PATIENCE_NANOS;
            return true;
        }
        if (!isOutOfRoomForGood(new HashSet<>())) {
            return false;
        }
        holder.overdraft = 0;
        giveCredit(now);
        return true;
    }

    public static void endWaitForRoom(Permit holder) {
        holder.awaitsRoomIn = null;
    }

    private void giveCredit(long now) {
        creditUntil = now + LONG_PATIENCE_NANOS;
        for (GroupLevel level : group.queue.levels) {
            level.waiters.wakeAll();
        }
    }

    private boolean isOutOfRoomForGood(Set<Group> seen) {
        if (!seen.add(group)) {
            return true;
        }
        if (group.isHeldBack() || group.hasStartable() || !group.hasPermits()) {
            return false;
        }
        boolean anyWaitsForRoom = false;
        for (Permit holder : group.permits(MOST_HOLDERS)) {
            Group full = holder.awaitsRoomIn;
            PoolFuture<?> awaited = holder.awaited;
            boolean waitsHere = holder.borrower != null || (awaited instanceof GroupJob<?> job && job.group == group);
            if (full != null ? !full.loans.isOutOfRoomForGood(seen) : !waitsHere) {
                return false;
            }
            anyWaitsForRoom |= full != null;
        }
        return anyWaitsForRoom;
    }
}
