package io.millrace.internal.group;

import static io.millrace.internal.group.PermitLoans.LONG_PATIENCE_NANOS;
import static io.millrace.internal.group.PermitLoans.MEMORY_NANOS;
import static io.millrace.internal.group.PermitLoans.MOST_HOLDERS;
import static io.millrace.internal.group.PermitLoans.SHORT_PATIENCE_NANOS;

import io.millrace.internal.support.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * Lends permits to the later stages of plain CompletableFutures that no task has submitted. A holder may be waiting for one,
 * as in {@code call().thenApplyAsync(parse, group)}, and nothing shows which.
 *
 * <p>So one stage is tried once the group has stood still for a second, with every holder waiting for a future. If a holder
 * ends just after it, the next is tried sooner. If the stage has itself ended a holder's {@code submitAsync}, there is no
 * doubt, and for a while such stages borrow from such holders at once.
 */
final class StageLoans {
    private final Group group;

    private volatile long certainUntil = System.nanoTime();

    // The supervisor's own.
    private long ended;
    private long stillSince;
    private long endedAtTrial = -1;
    private long trialEndedAt;
    private boolean trialHelped;

    StageLoans(Group group) {
        this.group = group;
    }

    /** Called on the thread that ends a kept permit. */
    void keptPermitEnded(Permit kept) {
        Permit current = Permit.current();
        if (current != null
                && current != kept
                && current.group == group
                && current.entry() instanceof GroupJob<?> job
                && job.isOrphanStage) {
            certainUntil = System.nanoTime() + MEMORY_NANOS;
        }
    }

    /** Returns whether the stage has been started. */
    boolean lendIfCertain(GroupJob<?> stage) {
        if (System.nanoTime() - certainUntil >= 0 || !stage.isAtFrontOfKey()) {
            return false;
        }
        Permit lender = group.findLender(stage, Permit::isKept);
        return lender != null && group.groups.startOutOfTurn(stage, lender);
    }

    /** For the supervisor. */
    void tick(long now) {
        GroupJob<?> stage = oldest();
        for (int lent = 0; stage != null && lent < MOST_HOLDERS && lendIfCertain(stage); lent++) {
            stage = oldest();
        }
        if (stage == null) {
            stillSince = 0;
            return;
        }
        observe(now);
        if (now - stillSince >= (trialHelped ? SHORT_PATIENCE_NANOS : LONG_PATIENCE_NANOS)
                && group.countPermits() == group.running()
                && stage.nextToRun() instanceof GroupJob<?> next
                && next.group == group
                && !group.couldStartOutOfTurn(next, null)
                && group.permits(MOST_HOLDERS).stream().allMatch(Permit::waitsForAFuture)
                && group.groups.startOutOfTurn(next, group.findLender(next, holder -> true))) {
            endedAtTrial = ended;
            trialEndedAt = 0;
            trialHelped = false;
        }
    }

    private void observe(long now) {
        long count = group.counters.get(Outcome.COMPLETED) + group.counters.get(Outcome.FAILED);
        if (count != ended || stillSince == 0) {
            ended = count;
            stillSince = now;
        }
        if (endedAtTrial >= 0 && ended > endedAtTrial) {
            trialEndedAt = trialEndedAt == 0 ? now : trialEndedAt;
            trialHelped = ended > endedAtTrial + 1;
            if (trialHelped || now - trialEndedAt >= SHORT_PATIENCE_NANOS) {
                endedAtTrial = -1;
            }
        } else if (trialHelped && now - trialEndedAt >= LONG_PATIENCE_NANOS) {
            trialHelped = false;
        }
    }

    private @Nullable GroupJob<?> oldest() {
        synchronized (group.lock) {
            return group.queue.children.oldestOrphanStage();
        }
    }
}
