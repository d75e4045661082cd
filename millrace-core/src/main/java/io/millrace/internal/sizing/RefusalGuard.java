package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Keeps a backlog from being thrown at a back end that refuses calls beyond some number, as with HTTP 429. Refusals are
 * quick, so to the other guards they look like a high rate.
 *
 * <p>When most of the tasks that start fail quickly, the size is halved until they stop. Larger sizes are then tried, in longer
 * steps while none fails, and less often each time that one does. If halving does not soon stop the failures, they have
 * another cause, and are ignored for a minute.
 */
final class RefusalGuard {
    private static final int FEWEST_FAILURES = 12;
    private static final double REMEMBERED_TASKS = 48;
    private static final int FEWEST_TASKS_A_ROUND = 8;
    private static final int MOST_FAILING_ROUNDS = 4;
    private static final int MOST_GROWING_SPELLS = 2;

    /** A smaller backlog comes of any pause under traffic, and is soon gone. */
    private static final int SMALLEST_BACKLOG = 64;

    /** Calls that began before a cut may fail after it. */
    private static final int LATE_FAILURES = 3;

    /** Slower failures, such as time-outs, show in the rate. Halving for them would take long, and leave a backlog. */
    private static final long SLOWEST_REFUSAL_NANOS = 80_000_000;

    private static final long LONGEST_DESCENT_NANOS = 1_000_000_000;
    private static final long IGNORE_NANOS = 60_000_000_000L;
    private static final long FORGET_NANOS = 5_000_000_000L;
    private static final long FIRST_HOLD_NANOS = 200_000_000;
    private static final long LONGEST_HOLD_NANOS = 6_400_000_000L;

    private int limit = NO_LIMIT;

    /** The largest size at which no task was refused; zero on the way down. */
    private int safe;

    private double recentFailures;
    private double recentStarts;
    private int step;
    private int longestStep;
    private long holdNanos;
    private long refusedAt;
    private long backlogAt;
    private boolean ignores;

    // The backlog as last counted, and how many times in a row it had grown by then.
    private long counted;
    private long countedAt;
    private int growingSpells;

    // At the start of the present round.
    private long failedBefore;
    private long finishedBefore;
    private int activeBefore;

    private boolean settling;

    /** Whether the back end was seen to serve more calls than the present limit. */
    private boolean hadRoom;

    private int failingRounds;

    void observe(LoadSample sample) {
        long now = sample.now();
        limit = now - backlogAt > FORGET_NANOS ? NO_LIMIT : limit;
        backlogAt = sample.queued() > 0 ? now : backlogAt;
        ignores &= now - refusedAt < IGNORE_NANOS;
        giveUpIfOutrun(sample);
        long failed = sample.failed() - failedBefore;
        long started = sample.finished() - finishedBefore + Math.max(0, sample.active() - activeBefore);
        if (limit == NO_LIMIT) {
            watch(sample, failed, started);
        } else if (settling) {
            // Until the surplus has parked, its failures say nothing of the new size.
            settling = sample.active() > limit;
            if (!settling) {
                // Refusals would have kept the surplus from succeeding.
                hadRoom = 2 * (sample.finished() - finishedBefore - failed) > Math.max(limit, FEWEST_TASKS_A_ROUND);
                startRound(sample);
            }
        } else if (safe > 0 && limit > safe && failed > Math.max(1, (limit - safe) / 4)) {
            holdNanos = Math.min(LONGEST_HOLD_NANOS, 2 * holdNanos);
            refusedAt = now;
            cutTo(safe, sample);
        } else if (failed > Math.max(limit / 2, LATE_FAILURES) && 3 * failed >= started) {
            halve(sample);
        } else if (sample.finished() - finishedBefore >= Math.max(limit, FEWEST_TASKS_A_ROUND)) {
            endRound(sample, failed);
        }
    }

    /** If tasks arrive faster than the back end serves them, holding them back would only trade failures for endless waits. */
    private void giveUpIfOutrun(LoadSample sample) {
        if (limit != NO_LIMIT && sample.now() - countedAt < LONGEST_DESCENT_NANOS) {
            return;
        }
        growingSpells = limit != NO_LIMIT && sample.queued() > counted ? growingSpells + 1 : 0;
        counted = sample.queued();
        countedAt = sample.now();
        if (growingSpells == MOST_GROWING_SPELLS) {
            limit = NO_LIMIT;
            ignores = true;
            refusedAt = sample.now();
        }
    }

    private void watch(LoadSample sample, long failed, long started) {
        boolean grown = sample.queued() > 0 && sample.blocked() > 0 && sample.active() > sample.base();
        double kept = grown ? Math.exp((finishedBefore - sample.finished()) / REMEMBERED_TASKS) : 0;
        boolean slow =
                failed >= sample.finished() - finishedBefore && sample.waits().longestEnded() > SLOWEST_REFUSAL_NANOS;
        recentFailures = kept * recentFailures + (slow ? 0 : failed);
        recentStarts = kept * recentStarts + started;
        startRound(sample);
        boolean refused = recentFailures >= FEWEST_FAILURES && 2 * recentFailures > recentStarts;
        if (grown && refused && !ignores && sample.queued() >= SMALLEST_BACKLOG) {
            recentFailures = 0;
            safe = 0;
            holdNanos = FIRST_HOLD_NANOS / 2;
            refusedAt = sample.now();
            cutTo(sample.active() / 2, sample);
        }
    }

    private void halve(LoadSample sample) {
        refusedAt = safe > 0 ? sample.now() : refusedAt;
        safe = 0;
        ignores = hadRoom || limit <= sample.base() || sample.now() - refusedAt > LONGEST_DESCENT_NANOS;
        cutTo(ignores ? NO_LIMIT : limit / 2, sample);
    }

    private void cutTo(int size, LoadSample sample) {
        limit = Math.max(sample.base(), size);
        step = Math.max(1, limit / 8);
        longestStep = limit;
        settling = true;
        failingRounds = 0;
        startRound(sample);
    }

    private void endRound(LoadSample sample, long failed) {
        failingRounds = failed > 1 ? failingRounds + 1 : 0;
        if (failingRounds >= MOST_FAILING_ROUNDS) {
            // A few go on failing. If that is not for the load, no larger size could ever pass.
            limit = NO_LIMIT;
        } else if (failed <= 1 && (safe == 0 || sample.active() >= limit)) {
            boolean due = safe == 0 || sample.now() - refusedAt >= holdNanos;
            safe = limit;
            hadRoom = false;
            if (due) {
                limit = step > longestStep ? NO_LIMIT : limit + step;
                step *= 2;
            }
        }
        startRound(sample);
    }

    private void startRound(LoadSample sample) {
        failedBefore = sample.failed();
        finishedBefore = sample.finished();
        activeBefore = sample.active();
    }

    /** The most workers that should run. */
    int limit() {
        return limit;
    }
}
