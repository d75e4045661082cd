package io.millrace.internal.group;

import static io.millrace.internal.group.PermitLoans.LONG_PATIENCE_NANOS;
import static io.millrace.internal.group.PermitLoans.MEMORY_NANOS;
import static io.millrace.internal.group.PermitLoans.MOST_HOLDERS;
import static io.millrace.internal.group.PermitLoans.SHORT_PATIENCE_NANOS;

import io.millrace.internal.events.Tasks;
import io.millrace.internal.task.Job;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ForkJoinTask;
import org.jspecify.annotations.Nullable;

/**
 * Lends permits to <em>follow-ups</em>: tasks that a future's callback submits to a full group, as in {@code
 * call().thenCompose(r -> group.submit(...))}. A holder may be waiting for one, and nothing shows which.
 *
 * <p>A wrong guess passes the limit, so each class of task is judged by itself, and one that the holders have too is just more
 * of their work. Of any other, one task is tried once every holder has waited for a future for a second. If a holder ends just
 * after it, the next is tried sooner. If that trial has itself ended a holder's {@code submitAsync}, there is no doubt, and for a
 * while its like borrow from such holders at once.
 */
public final class FollowUps {
    /** A holder that ends so soon after a trial may have waited for it. It spans some of the supervisor's slowest ticks. */
    private static final long SOON_NANOS = 5 * SHORT_PATIENCE_NANOS;

    private final Group group;

    /** Guarded by the group's lock. */
    private final Map<Class<?>, Kind> kinds = new WeakHashMap<>();

    private volatile boolean hasAsyncCalls;

    /** The follow-ups of one class. Those that one of them submits on a loan count as the same. */
    static final class Kind {
        /** Guarded by the group's lock. */
        final Set<GroupJob<?>> waiting = new LinkedHashSet<>();

        private volatile long certainUntil = System.nanoTime();

        // The supervisor's own: when a trial last ran, and until it is judged, the holders that it may end.
        private long triedAt = certainUntil - MEMORY_NANOS;
        private List<Permit> triedFor = List.of();
        private long patience;
    }

    FollowUps(Group group) {
        this.group = group;
    }

    /** Call before a task of {@code submitAsync} is queued. */
    public void expectAsyncCalls() {
        if (!hasAsyncCalls) {
            hasAsyncCalls = true;
        }
    }

    /** Whether a bare task that the current thread submits must have a job. Most groups are spared the question. */
    public boolean needsJob(Object task) {
        return (hasAsyncCalls || task instanceof ForkJoinTask) && isOne(task);
    }

    /** Whether a task that the current thread submits is a follow-up. */
    boolean isOne(@Nullable Object task) {
        return (!group.mayStart() || group.settings().config.limitPerTenant().isPresent())
                && Tasks.isSubmittedByACallback(task);
    }

    /** Needs the group's lock. */
    void add(GroupJob<?> job) {
        Permit current = Permit.current();
        Kind kind = current != null && current.group == group && current.borrowed ? kindOf(current) : null;
        job.followUp = kind != null ? kind : kinds.computeIfAbsent(job.taskClass, first -> new Kind());
        job.followUp.waiting.add(job);
    }

    private static @Nullable Kind kindOf(Permit permit) {
        return permit.entry() instanceof GroupJob<?> job ? job.followUp : null;
    }

    /** Called on the thread that ends a kept permit. */
    void keptPermitEnded(Permit kept) {
        Permit current = Permit.current();
        // Only a loan counts. A class of task can have many uses, and a group that never stood still needs no guesses.
        Kind kind = current != null && current != kept && current.group == group && current.borrowed
                ? kindOf(current)
                : null;
        if (kind != null) {
            kind.certainUntil = System.nanoTime() + MEMORY_NANOS;
        }
    }

    /** Returns whether the job has been started. */
    boolean lendIfCertain(GroupJob<?> job) {
        Kind kind = job.followUp;
        if (kind == null || System.nanoTime() - kind.certainUntil >= 0 || !job.isAtFrontOfKey()) {
            return false;
        }
        Permit lender = group.outOfTurn.findLender(job, Permit::isKept);
        return lender != null && group.outOfTurn.start(job, lender);
    }

    /** For the supervisor. */
    void tick(long now) {
        List<Kind> known;
        synchronized (group.lock) {
            known = List.copyOf(kinds.values());
        }
        for (Kind kind : known) {
            judgeTrial(kind, now);
            GroupJob<?> job = next(kind);
            for (int lent = 0; job != null && lent < MOST_HOLDERS && lendIfCertain(job); lent++) {
                job = next(kind);
            }
            if (job != null && kind.triedFor.isEmpty() && !job.isChildOfAHolder()) {
                considerTrial(kind, job, now);
            }
        }
    }

    /** Each in turn, since under a limit for tenants they wait for different holders. */
    private @Nullable GroupJob<?> next(Kind kind) {
        synchronized (group.lock) {
            GroupJob<?> job =
                    kind.waiting.isEmpty() ? null : kind.waiting.iterator().next();
            if (job != null && kind.waiting.remove(job)) {
                kind.waiting.add(job);
            }
            return job;
        }
    }

    private void considerTrial(Kind kind, GroupJob<?> job, long now) {
        if (!(job.nextToRun() instanceof GroupJob<?> next) || next.group != group) {
            return;
        }
        long patience = now - kind.triedAt >= MEMORY_NANOS ? LONG_PATIENCE_NANOS : kind.patience;
        // The class of a plain future's task says nothing of its work.
        Class<?> work = Tasks.hidesItsFuture(job.work) ? null : job.taskClass;
        List<Permit> holders = group.outOfTurn.holdersInTheWay(next);
        boolean due = now - kind.triedAt >= patience;
        boolean anyUnknownWait = Tasks.isLaterStage(job.work);
        for (Permit holder : holders) {
            due &= holder.nanosWaitingForAFuture(now) >= patience
                    && !(holder.entry() instanceof GroupJob<?> own && own.taskClass == work);
            anyUnknownWait |= !(holder.awaited instanceof Job);
        }
        Permit lender = due && anyUnknownWait && !holders.isEmpty() && !isOnLoan(kind)
                ? group.outOfTurn.findLender(next, holder -> true)
                : null;
        if (lender != null && group.outOfTurn.start(next, lender)) {
            kind.triedAt = now;
            kind.triedFor = holders;
            kind.patience = patience;
        }
    }

    private boolean isOnLoan(Kind kind) {
        return group.permits.any(holder -> holder.lender != null && kindOf(holder) == kind);
    }

    private void judgeTrial(Kind kind, long now) {
        if (kind.triedFor.isEmpty()) {
            return;
        }
        if (isOnLoan(kind)) {
            kind.triedAt = now;
        } else if (now - kind.triedAt > SOON_NANOS) {
            kind.triedFor = List.of();
            kind.patience = LONG_PATIENCE_NANOS;
        } else if (kind.triedFor.stream().anyMatch(holder -> holder.nanosWaitingForAFuture(now) < kind.patience)) {
            kind.triedFor = List.of();
            kind.patience = Math.max(SHORT_PATIENCE_NANOS, kind.patience / 10);
        }
    }
}
