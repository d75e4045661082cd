package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Keeps a backlog from being thrown at a back end that is down, or that refuses calls beyond some number, as with HTTP
 * 429. Such failures are quick, so to the other guards they look like a high rate.
 *
 * <p>Failures beyond the usual share are added up, and successes pay them off. When the sum passes a threshold, the size
 * is cut to a quarter, until the failures stop. Larger sizes are then tried, less often each time that one fails.
 *
 * <p>The alarm was false if the calls under way at a cut do not fail, since a back end that refuses calls keeps the
 * surplus workers in those. So it was if a cut leaves the share of failures as it was, or if twice the size that failed passes. The
 * limit is then lifted, and the next alarm takes more failures. So a wrong verdict, which is likely on a busy machine,
 * costs some more failures and not the whole backlog.
 */
final class RefusalGuard {
    private static final int CUT = 4;
    private static final int FIRST_PATIENCE = 8;
    private static final int PATIENCE_FACTOR = 8;
    private static final int PATIENCE_UNDER_A_LIMIT = 3;
    private static final int FEWEST_TASKS_A_ROUND = 4;

    /** A size passes on the way down only after so many failures would have come at the size before. */
    private static final int EXPECTED_FAILURES = 8;

    // How many failures for each success are no sign of anything: as a rule, and where refusals are known to be real.
    private static final double HARMLESS_ODDS = 0.1;
    private static final double HARMLESS_ODDS_NEAR_A_LIMIT = 0.02;

    /** An alarm stands if more than one in so many of the surplus calls fails. */
    private static final int CALLS_A_REFUSAL = 24;

    private static final int FEWEST_ARRIVALS = 16;
    private static final int REMEMBERED_TASKS = 256;

    /** A smaller backlog comes of any pause under traffic, and is soon gone. */
    private static final int SMALLEST_BACKLOG = 64;

    /** Failures that take longer, and twice as long as successes, are time-outs. Those show in the rate. */
    private static final long QUICK_NANOS = 80_000_000;

    private static final long LONGEST_OUTAGE_NANOS = 2_000_000_000;
    private static final long SPELL_NANOS = 1_000_000_000;
    private static final int MOST_GROWING_SPELLS = 2;
    private static final long MEMORY_NANOS = 60_000_000_000L;
    private static final long FORGET_NANOS = 5_000_000_000L;
    private static final long BRIEF_NANOS = 100_000_000;
    private static final long FIRST_HOLD_NANOS = 400_000_000;
    private static final long LONGEST_HOLD_NANOS = 6_400_000_000L;

    private int limit = NO_LIMIT;

    /** The last size that passed; zero on the way down. */
    private int safe;

    // The last size that failed: when, with what share of failures, and how long its tasks took.
    private int refused;
    private long refusedAt;
    private double refusedShare;
    private double refusedTaskNanos;

    private long holdNanos;
    private long descentAt;
    private double alarmShare;
    private long backlogAt;

    // What false alarms have taught, and when the last one was.
    private double usualShare;
    private double patience = FIRST_PATIENCE;
    private long liftedAt;

    // The present round.
    private long ended;
    private long failed;
    private double excess;
    private double workerNanos;

    /** So many more tasks must end before those that began ahead of the last cut are gone. */
    private long unsettled;

    /** How many of the calls that were under way at the last cut have failed; negative once that has been judged. */
    private long failedUnderWay = -1;

    private long failureNanos;

    /** When a task last failed, a size last passed, or the pool was last below the limit. */
    private long calmSince;

    private long arrivedAtAlarm;
    private long lastAt;
    private long lastFinished;
    private long lastFailed;
    private long successNanos;

    // The backlog as last counted, and how many times in a row it had grown by then.
    private long counted;
    private long countedAt;
    private int growingSpells;

    void observe(LoadSample sample) {
        forget(sample);
        count(sample);
        if (isOutrun(sample)) {
            lift(1, sample);
        } else if (limit == NO_LIMIT) {
            watch(sample);
        } else if (failedUnderWay >= 0 && hasNobodyBeenRefused(sample)) {
            lift(usualShare, sample);
        } else if (exceeds(PATIENCE_UNDER_A_LIMIT, sample)) {
            fail(sample);
        } else if (hasPassed(sample)) {
            pass(sample);
        }
    }

    private void forget(LoadSample sample) {
        if (sample.isMeeting() || sample.now() - backlogAt >= (isConfirmed() ? FORGET_NANOS : BRIEF_NANOS)) {
            limit = NO_LIMIT;
            unsettled = 0;
        }
        backlogAt = sample.queued() > 0 ? sample.now() : backlogAt;
        if (sample.now() - liftedAt > MEMORY_NANOS) {
            usualShare = 0;
            patience = FIRST_PATIENCE;
        }
    }

    private void count(LoadSample sample) {
        long ends = sample.finished() - lastFinished;
        // A failure is counted a moment before its task ends, so some may belong to the next sample.
        long failures = Math.min(ends, sample.failed() - lastFailed);
        long elapsed = sample.now() - lastAt;
        lastAt = sample.now();
        lastFinished = sample.finished();
        lastFailed = Math.max(lastFailed + failures, sample.failed() - sample.active());
        long lasted = sample.waits().longestEnded();
        if (ends > 0 && failures == 0) {
            successNanos = Math.max(lasted, successNanos - successNanos / 8);
        }
        if (ends > 0 && failures == ends) {
            failureNanos = lasted;
        }
        if (failures > 0 || sample.active() < limit) {
            calmSince = sample.now();
        }
        failedUnderWay += failedUnderWay >= 0 ? failures : 0;
        if (unsettled > 0) {
            unsettled -= ends;
            return;
        }
        boolean timedOut = limit == NO_LIMIT && failures == ends && lasted > Math.max(QUICK_NANOS, 2 * successNanos);
        // Samples stop while no work waits.
        workerNanos += elapsed < SPELL_NANOS ? (double) elapsed * sample.active() : 0;
        ended += ends;
        failed += failures;
        excess = Math.max(0, excess + (timedOut ? 0 : failures) - ends * toleratedShare());
    }

    /** Odds of failure up to half as high again as usual are put down to chance. */
    private double toleratedShare() {
        double harmless = isConfirmed() ? HARMLESS_ODDS_NEAR_A_LIMIT : HARMLESS_ODDS;
        double failures = 1.5 * usualShare + harmless * (1 - usualShare);
        return failures / (failures + 1 - usualShare);
    }

    /** Quick failures come in ahead of the successes that began with them, so the tasks under way count as well. */
    private boolean exceeds(double failures, LoadSample sample) {
        return excess >= failures + sample.active() * toleratedShare();
    }

    /** If tasks arrive faster than the back end serves them, holding them back would only trade failures for endless waits. */
    private boolean isOutrun(LoadSample sample) {
        if (limit != NO_LIMIT && sample.now() - countedAt < SPELL_NANOS) {
            return false;
        }
        growingSpells = limit != NO_LIMIT && sample.queued() > counted ? growingSpells + 1 : 0;
        counted = sample.queued();
        countedAt = sample.now();
        return growingSpells == MOST_GROWING_SPELLS;
    }

    private void watch(LoadSample sample) {
        if (sample.queued() < SMALLEST_BACKLOG || sample.active() <= sample.base()) {
            startRound();
        } else if (exceeds(patience, sample) && sample.blocked() > 0) {
            holdNanos = 0;
            descentAt = sample.now();
            alarmShare = share();
            arrivedAtAlarm = sample.arrived();
            cut(sample.active(), CUT, sample);
        } else if (ended >= REMEMBERED_TASKS && excess == 0) {
            usualShare = Math.min(usualShare, 2 * share());
            startRound();
        }
    }

    /** This needs no round, which with slow calls would cost seconds. */
    private boolean hasNobodyBeenRefused(LoadSample sample) {
        if (failedUnderWay * CALLS_A_REFUSAL > refused - limit || sample.active() <= limit) {
            failedUnderWay = -1;
        }
        return failedUnderWay >= 0 && sample.now() - refusedAt >= Math.max(QUICK_NANOS, 2 * failureNanos);
    }

    private void fail(LoadSample sample) {
        if (safe > 0 && limit > safe) {
            holdNanos = Math.min(LONGEST_HOLD_NANOS, Math.max(FIRST_HOLD_NANOS, 2 * holdNanos));
            stepBack(limit, safe, sample);
            return;
        }
        boolean descending = safe == 0;
        descentAt = descending ? descentAt : sample.now();
        // Tasks that keep arriving would wait behind the backlog, and may not need that back end at all.
        boolean arriving =
                sample.arrived() - arrivedAtAlarm >= FEWEST_ARRIVALS && sample.now() - descentAt > BRIEF_NANOS;
        boolean outage = failed == ended && !arriving && sample.now() - descentAt < LONGEST_OUTAGE_NANOS;
        if (outage || (limit > sample.base() && !(descending && wasInVain()))) {
            // Failures that outlast a cut are not those of a size just over the edge, so the holds begin afresh.
            holdNanos = descending ? 0 : holdNanos;
            cut(limit, descending ? CUT : 2, sample);
        } else {
            lift(share(), sample);
        }
    }

    /**
     * If under half of the calls are refused, the size is near what the back end takes, so one cut ends that. It does not
     * if the workers spent most of their time waiting for something else, but then the cut has made tasks quicker.
     */
    private boolean wasInVain() {
        return limit <= refused / CUT
                && refusedShare < 0.5
                && share() > refusedShare / 2
                && taskNanos() > refusedTaskNanos / 2;
    }

    private void cut(int size, int divisor, LoadSample sample) {
        safe = 0;
        stepBack(size, Math.max(sample.base(), size / divisor), sample);
    }

    private void stepBack(int from, int to, LoadSample sample) {
        refused = from;
        refusedAt = sample.now();
        refusedShare = share();
        refusedTaskNanos = taskNanos();
        limit = to;
        failedUnderWay = to < from && mayBeSlow() ? 0 : -1;
        unsettled = to < from ? sample.active() : 0;
        startRound();
    }

    /** Whether a step up has brought the failures back. Until one does, the alarm may be false, and rounds are short. */
    private boolean isConfirmed() {
        return limit != NO_LIMIT && holdNanos > 0;
    }

    private boolean hasPassed(LoadSample sample) {
        boolean enough = safe == 0 ? ended * refusedShare >= EXPECTED_FAILURES : sample.active() >= limit;
        int round = (isConfirmed() ? 3 : 1) * Math.max(limit, FEWEST_TASKS_A_ROUND);
        // Refusals are quick, so their absence shows long before a round of slow calls has ended.
        return (enough && ended >= round && !exceeds(0.5, sample))
                || sample.now() - calmSince >= Math.max(mayBeSlow() ? BRIEF_NANOS : 4 * QUICK_NANOS, 3 * failureNanos);
    }

    private boolean mayBeSlow() {
        return successNanos == 0 || successNanos > QUICK_NANOS;
    }

    private void pass(LoadSample sample) {
        safe = limit;
        calmSince = sample.now();
        unsettled = 0;
        startRound();
        // Halfway to the size that failed, and beyond it ever faster.
        int next = limit + Math.max(Math.max(1, limit / 5), Math.max((refused - limit) / 2, limit - refused));
        if (limit >= Math.min(sample.max(), 2 * refused)) {
            // Runs of bad tasks come and go by themselves. A second false alarm has seen enough to know their share.
            lift(patience > FIRST_PATIENCE ? alarmShare : usualShare, sample);
        } else if (next < refused || sample.now() - refusedAt >= holdNanos) {
            limit = Math.min(sample.max(), next);
        }
    }

    private void lift(double share, LoadSample sample) {
        limit = NO_LIMIT;
        unsettled = 0;
        failedUnderWay = -1;
        usualShare = share;
        patience *= PATIENCE_FACTOR;
        liftedAt = sample.now();
        startRound();
    }

    private double share() {
        return (double) failed / Math.max(1, ended);
    }

    private double taskNanos() {
        return workerNanos / Math.max(1, ended);
    }

    private void startRound() {
        workerNanos = 0;
        ended = 0;
        failed = 0;
        excess = 0;
    }

    /** The most workers that should run. */
    int limit() {
        return limit;
    }
}
