package io.millrace.internal.group;

import static io.millrace.internal.group.PermitLoans.LONGEST_PATIENCE_NANOS;
import static io.millrace.internal.group.PermitLoans.LONG_PATIENCE_NANOS;
import static io.millrace.internal.group.PermitLoans.MEMORY_NANOS;
import static io.millrace.internal.group.PermitLoans.MOST_HOLDERS;
import static io.millrace.internal.group.PermitLoans.SHORT_PATIENCE_NANOS;

import io.millrace.internal.events.CallbackSites;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.StackGuard;
import io.millrace.internal.task.Job;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ForkJoinTask;
import org.jspecify.annotations.Nullable;

/**
 * Lends permits to <em>follow-ups</em>: tasks that a callback submits to a full group, as in {@code call().thenCompose(r ->
 * group.submit(...))}. A holder may be waiting for one, and nothing shows which.
 *
 * <p>A wrong guess passes the limit, so each class of task from each {@linkplain CallbackSites site} is judged by itself. One
 * is tried once every holder has waited for a future for a second. If a holder ends just after it, the next is tried sooner.
 * If that trial has itself ended a holder's {@code submitAsync}, there is no doubt, and its like borrow from such holders at
 * once.
 *
 * <p>A follow-up is <em>doubtful</em> if it has a holder's class or comes from another library's callback, since a plain backlog
 * looks the same. It waits longer, and until no more like it arrive, as none would if the holders were their source.
 */
public final class FollowUps {
    /** A holder that ends so soon after a trial may have waited for it. It spans some of the supervisor's slowest ticks. */
    private static final long SOON_NANOS = 5 * SHORT_PATIENCE_NANOS;

    private static final long DOUBTFUL_PATIENCE_NANOS = 5 * LONG_PATIENCE_NANOS;

    /** A trial has submitted a follow-up if one came after it, and then none for so many times as long. */
    private static final int QUIET_FACTOR = 4;

    private final Group group;

    /** By class and site. Guarded by the group's lock. */
    private final Map<Class<?>, Map<Integer, Kind>> kinds = new WeakHashMap<>();

    private volatile boolean hasAsyncCalls;

    /** The borrower whose stage is completing. If two race, a later one gives the proof that this loses. */
    private volatile @Nullable Ending ending;

    private record Ending(Kind kind, Thread thread) {}

    /** The follow-ups of one class from one site. Those that one of them submits on a loan count as the same. */
    static final class Kind {
        private final int site;

        // Guarded by the group's lock.
        private final Set<GroupJob<?>> waiting = new LinkedHashSet<>();
        private @Nullable GroupJob<?> newest;

        private volatile long arrivedAt = System.nanoTime();
        private volatile long certainUntil = arrivedAt;
        private volatile boolean wasEverCertain;

        /** Whether a holder has had its class. If that holder waited for it, the code is recursive, and stays so. */
        private volatile boolean isHoldersWork;

        // The supervisor's own: when the last trial began and last ran, and the holders that it may yet end.
        private long startedAt = arrivedAt - MEMORY_NANOS;
        private long triedAt = startedAt;
        private List<Permit> triedFor = List.of();
        private int loansAtStart;

        /** How many times sooner than usual it is tried, since trials have helped. */
        private long haste = 1;

        private long patience;

        private Kind(int site) {
            this.site = site;
        }

        /** Needs the group's lock. */
        void remove(GroupJob<?> job) {
            waiting.remove(job);
            newest = newest == job ? null : newest;
        }

        private boolean isCertain() {
            return (wasEverCertain && isHoldersWork) || System.nanoTime() - certainUntil < 0;
        }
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

    /** Whether it has had calls that keep their permits until their stages complete. */
    public boolean hasAsyncCalls() {
        return hasAsyncCalls && group.declared;
    }

    /** Whether a bare task that the current thread submits may be a follow-up, and so must have a job. Most groups are spared the question. */
    public boolean needsJob(Object work) {
        Object task = hasAsyncCalls || work instanceof ForkJoinTask ? taskIfItMustWait(work) : null;
        return task != null && CallbackSites.mayFind(task);
    }

    /** The site of a task that the current thread submits, if that is a follow-up. */
    int siteOf(@Nullable Object work) {
        Object task = taskIfItMustWait(work);
        return task == null ? CallbackSites.NONE : CallbackSites.find(task);
    }

    private @Nullable Object taskIfItMustWait(@Nullable Object work) {
        return !group.mayStart() || group.settings().config.limitPerTenant().isPresent() ? Tasks.unwrap(work) : null;
    }

    /** Notes the job if it is a follow-up. Needs the group's lock. */
    void add(GroupJob<?> job, int site) {
        if (job.followUp == null && site != CallbackSites.NONE) {
            Kind kind = kindOfCurrentLoan();
            job.followUp = kind != null
                    ? kind
                    : kinds.computeIfAbsent(job.taskClass, first -> new HashMap<>())
                            .computeIfAbsent(site, Kind::new);
        }
        if (job.followUp != null) {
            job.followUp.waiting.add(job);
            job.followUp.newest = job;
            // Each trial lets a waiting submitter in, which would pass for its answer.
            if (!job.waitedForRoom()) {
                job.followUp.arrivedAt = System.nanoTime();
            }
        }
    }

    private @Nullable Kind kindOfCurrentLoan() {
        Permit current = Permit.current();
        return current != null && current.group == group && current.borrowed ? kindOf(current) : null;
    }

    private static @Nullable Kind kindOf(Permit permit) {
        return permit.entry() instanceof GroupJob<?> job ? job.followUp : null;
    }

    /** Completes the future of a follow-up that ran on a loan and left a stage open. */
    void endBorrower(Kind kind, Runnable complete) {
        ending = new Ending(kind, Thread.currentThread());
        try {
            complete.run();
        } finally {
            ending = null;
        }
    }

    /** Called on the thread that ends a kept permit. */
    void keptPermitEnded(Permit kept) {
        // Only a loan counts. A class of task can have many uses, and a group that never stood still needs no guesses.
        Ending borrower = ending;
        Kind kind = borrower != null && borrower.thread() == Thread.currentThread()
                ? borrower.kind()
                : Permit.current() != kept ? kindOfCurrentLoan() : null;
        if (kind != null) {
            kind.certainUntil = System.nanoTime() + MEMORY_NANOS;
            kind.wasEverCertain = true;
            group.loans.guessHelped();
        }
    }

    /** Returns whether the job has been started. */
    boolean lendIfCertain(GroupJob<?> job) {
        Kind kind = job.followUp;
        if (kind == null || !kind.isCertain() || !job.isAtFrontOfKey()) {
            return false;
        }
        StackGuard.requireHeadroom();
        // One answer frees one place. Passed on among a callback's many tasks, a loan would start them all.
        boolean alone = job.future().isComposed();
        Permit lender = group.outOfTurn.findLender(job, holder -> holder.isKept() && (alone || holder.lender == null));
        return lender != null && group.outOfTurn.start(job, lender);
    }

    /** For the supervisor. */
    void tick(long now) {
        List<Kind> known;
        synchronized (group.lock) {
            known = kinds.values().stream()
                    .flatMap(bySite -> bySite.values().stream())
                    .toList();
        }
        for (Kind kind : known) {
            judgeTrial(kind, now);
            GroupJob<?> job = next(kind);
            for (int lent = 0; job != null && lent < MOST_HOLDERS && lendIfCertain(job); lent++) {
                job = next(kind);
            }
            if (job != null && !job.isChildOfAHolder()) {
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
        List<Permit> holders = group.outOfTurn.holdersInTheWay(next);
        // The class of a plain future's task says nothing of its work.
        boolean isHoldersWork =
                !Tasks.hidesItsFuture(job.work) && holders.stream().anyMatch(holder -> runsClassOf(job, holder));
        // A recursion begins elsewhere, and needs the results of its calls.
        if (isHoldersWork && (kind.site == job.firstSite || !job.future().isWatched())) {
            return;
        }
        boolean doubtful =
                isHoldersWork || kind.site < 0 || holders.stream().allMatch(holder -> runsClassOf(job, holder));
        long usual = CallbackSites.isOnOurFuture(kind.site)
                ? LONGEST_PATIENCE_NANOS
                : group.loans.afterWrongGuesses(doubtful ? DOUBTFUL_PATIENCE_NANOS : LONG_PATIENCE_NANOS, now);
        long haste = kind.isCertain() ? Long.MAX_VALUE : now - kind.triedAt < MEMORY_NANOS ? kind.haste : 1;
        long patience = Math.max(SHORT_PATIENCE_NANOS, usual / haste);

        long stillNanos = holders.isEmpty() ? -1 : Long.MAX_VALUE;
        boolean anyUnknownWait = Tasks.isLaterStage(job.work);
        for (Permit holder : holders) {
            long waited = holder.nanosWaitingForAFuture(now);
            if (waited < 0 || !(doubtful && isLentTo(kind, holder))) {
                stillNanos = Math.min(stillNanos, waited);
            }
            anyUnknownWait |= !(holder.awaited instanceof Job);
        }
        if (stillNanos < patience || !anyUnknownWait) {
            return;
        }
        boolean due = doubtful
                ? mayTryDoubtful(kind, now, stillNanos, patience)
                : kind.triedFor.isEmpty() && now - kind.triedAt >= patience && countLoans(kind) == 0;
        if (!due || holders.stream().anyMatch(holder -> holder.waitsForSomethingElse(now))) {
            return;
        }
        int loans = countLoans(kind);
        if ((doubtful && lendToNewest(kind)) || lend(next)) {
            kind.isHoldersWork |= isHoldersWork;
            kind.startedAt = now;
            kind.triedAt = now;
            kind.triedFor = holders;
            kind.loansAtStart = loans + 1;
            kind.haste = Math.min(haste, LONGEST_PATIENCE_NANOS);
            kind.patience = patience;
        }
    }

    /** One trial at a time makes a call. The next may begin when it has ended, or has submitted a follow-up of its own. */
    private boolean mayTryDoubtful(Kind kind, long now, long stillNanos, long patience) {
        long quiet = now - kind.arrivedAt;
        if (countLoans(kind) < Math.max(1, kind.loansAtStart)) {
            return quiet >= patience || now - kind.startedAt < stillNanos;
        }
        long answeredAfter = kind.arrivedAt - kind.startedAt;
        return answeredAfter > 0
                && quiet >= SHORT_PATIENCE_NANOS
                && quiet >= Math.min(LONGEST_PATIENCE_NANOS, QUIET_FACTOR * answeredAfter);
    }

    /** Depth first, since only the end of a recursion shows that it is one. */
    private boolean lendToNewest(Kind kind) {
        GroupJob<?> newest;
        synchronized (group.lock) {
            newest = kind.newest;
        }
        return newest != null
                && newest.isAtFrontOfKey()
                && kind.arrivedAt - kind.startedAt > 0
                && countLoans(kind) > 0
                && lend(newest);
    }

    private boolean lend(GroupJob<?> job) {
        Permit lender = group.outOfTurn.findLender(job, holder -> true);
        return lender != null && group.loans.lendOnAGuess(job, lender, Permit.Guess.FOLLOW_UP);
    }

    private static boolean runsClassOf(GroupJob<?> job, Permit holder) {
        Object entry = holder.entry();
        Object bare = Tasks.unwrap(entry);
        return entry instanceof GroupJob<?> own
                ? own.taskClass == job.taskClass
                : bare != null && bare.getClass() == job.taskClass;
    }

    private static boolean isLentTo(Kind kind, Permit holder) {
        return holder.lender != null && kindOf(holder) == kind;
    }

    private int countLoans(Kind kind) {
        return group.permits
                .find(Integer.MAX_VALUE, holder -> isLentTo(kind, holder))
                .size();
    }

    private void judgeTrial(Kind kind, long now) {
        if (kind.triedFor.isEmpty()) {
            return;
        }
        if (countLoans(kind) > 0) {
            kind.triedAt = now;
        } else if (now - kind.triedAt > SOON_NANOS) {
            kind.triedFor = List.of();
            kind.haste = 1;
        } else if (kind.triedFor.stream().anyMatch(holder -> holder.nanosWaitingForAFuture(now) < kind.patience)) {
            kind.triedFor = List.of();
            kind.haste *= 10;
            group.loans.guessHelped();
        }
    }
}
