package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Says how many workers are worth having. Where there is a rate to measure, {@link RateSearch} decides. This class
 * covers the times when there is none: it allows a new load a few dozen workers, and doubles them at intervals
 * while none of the blocked tasks ends.
 */
final class ThroughputGuard {
    private static final int LOWEST_INITIAL_LIMIT = 32;
    private static final int INITIAL_WORKERS_A_CORE = 4;
    private static final long SHORTEST_STALL_NANOS = 20_000_000;
    private static final long DOUBLING_NANOS = 250_000_000;
    private static final int STEADY_BACKLOG_FACTOR = 4;
    private static final long STANDING_NANOS = 50_000_000;
    private static final long FORGET_NANOS = 500_000_000;
    private static final long CAREFUL_NANOS = 1_000_000_000;

    private final int cores;
    private final int initialLimit;
    private final RateSearch search = new RateSearch();

    private boolean started;
    private long lastAt;
    private long backlogSince;
    private long backlogSeenAt;
    private long blockedAt;
    private int ceiling;

    private long progressAt;
    private boolean hadProgress;
    private long succeeded;
    private long doubledAt;
    private boolean grewInStall;
    private int activeBeforeStall;
    private int mostInStall;

    private long carefulUntil;

    ThroughputGuard(int cores) {
        this.cores = cores;
        this.initialLimit = initialLimit(cores);
    }

    static int initialLimit(int cores) {
        return Math.max(LOWEST_INITIAL_LIMIT, INITIAL_WORKERS_A_CORE * cores);
    }

    /**
     * The most workers that should run. Must see every sample.
     *
     * @param recentBurst how many workers a load like this one has lately had, or zero
     * @param steady whether tasks keep arriving, so that a backlog will not end by itself
     * @param heldBack whether the pool only waits to learn what memory its tasks take
     */
    int ceiling(LoadSample sample, long taskNanos, int recentBurst, boolean steady, boolean heldBack) {
        long now = sample.now();
        followBacklog(sample);
        Waits waits = sample.waits();
        if (sample.isMeeting()) {
            // Nobody leaves until enough have come, so the rate says nothing.
            search.begin(sample, hadProgress);
            ceiling = NO_LIMIT;
            return ceiling;
        }
        int elsewhere = sample.blocked() - waits.alone() - waits.meeting() - waits.linedUp();
        // Many parked beside a few that work is how a line looks in which each waiter has a latch of its own.
        boolean mayHideLine = elsewhere > 0 && waits.alone() >= Math.max(2, elsewhere / 2);
        carefulUntil = mayHideLine ? now + CAREFUL_NANOS : carefulUntil;
        boolean careful = carefulUntil - now > 0;

        int slack = followStall(sample, taskNanos, careful, heldBack);
        search.observe(sample, careful);
        if (search.isBinding()) {
            ceiling = search.limit();
        } else {
            search.raiseLimit(sample.active() - cores);
            ceiling = Math.max(search.limit(), careful ? 2 * elsewhere + 2 : Math.max(initialLimit, recentBurst));
            if (sample.queued() <= (steady ? STEADY_BACKLOG_FACTOR * initialLimit : initialLimit)
                    && (!careful || waits.lines().isEmpty())) {
                // A small backlog gets its workers without proof: its callers feel each delay, and it can do little
                // harm.
                ceiling = Math.max(ceiling, sample.active() + initialLimit);
            }
        }
        return ceiling + slack;
    }

    /** For a time in which the rate says nothing of the size. */
    void forgetRates(LoadSample sample) {
        search.begin(sample, hadProgress);
    }

    /** For when all that it has seen came about under another guard's limit. */
    void forgetLoad() {
        started = false;
    }

    /** For a sample whose size another guard has chosen for the moment. No step should be taken from that size. */
    void skipLap(LoadSample sample) {
        search.restartLap(sample);
    }

    /** Whether the last ceiling rests on a measurement. */
    boolean isProven() {
        return search.isBinding() && !grewInStall;
    }

    private void followBacklog(LoadSample sample) {
        long now = sample.now();
        boolean newLoad = !started || now - lastAt > FORGET_NANOS;
        if (newLoad) {
            started = true;
            progressAt = now;
            hadProgress = false;
            grewInStall = false;
            carefulUntil = now;
        }
        lastAt = now;
        backlogSince = newLoad || sample.queued() == 0 ? now : backlogSince;
        blockedAt = newLoad || sample.blocked() > 0 ? now : blockedAt;
        // The rate of tasks that only compute is no measure for the blocking ones that come after them.
        boolean computes = sample.active() > 0 && now - blockedAt > SHORTEST_STALL_NANOS;
        if (newLoad || computes || now - backlogSeenAt > Math.max(FORGET_NANOS, 2 * search.expectedTaskNanos())) {
            search.begin(sample, hadProgress);
            backlogSeenAt = now;
        } else if (sample.queued() > 0
                && sample.blocked() > 0
                && (sample.active() >= ceiling || now - backlogSince > STANDING_NANOS)) {
            backlogSeenAt = now;
        }
    }

    /** Returns how many workers may run beyond the ceiling because no blocked task ends. */
    private int followStall(LoadSample sample, long taskNanos, boolean careful, boolean heldBack) {
        long now = sample.now();
        if (sample.waits().hasProgress() || sample.blocked() == 0) {
            if (grewInStall) {
                // If a line kept the pool from growing, there is no crowd to come down from.
                search.resume(
                        sample,
                        hadProgress
                                && (mostInStall > activeBeforeStall + cores || activeBeforeStall > sample.max() / 2));
            }
            // Quick failures and then a silence are the first slow calls, and no freeze.
            if (sample.finished() - sample.failed() > succeeded || sample.blocked() == 0) {
                hadProgress = sample.blocked() > 0 || (hadProgress && now - progressAt < SHORTEST_STALL_NANOS);
            }
            grewInStall = false;
            progressAt = now;
            activeBeforeStall = sample.active();
            mostInStall = 0;
        }
        succeeded = Math.max(succeeded, sample.finished() - sample.failed());
        mostInStall = Math.max(mostInStall, sample.active());
        long usual = 2 * Math.max(taskNanos, search.expectedTaskNanos());
        if (now - progressAt <= Math.max(SHORTEST_STALL_NANOS, usual)) {
            doubledAt = progressAt;
            return 0;
        }
        if (now - doubledAt >= Math.max(usual, careful ? 2 * DOUBLING_NANOS : DOUBLING_NANOS)) {
            grewInStall = true;
            doubledAt = now;
            // The two delays need not add up.
            int size = heldBack && !careful ? Math.max(initialLimit, search.limit()) : 0;
            search.raiseLimit(Math.min(sample.max(), 2 * Math.max(size, sample.active())));
        }
        // The blocked may be waiting for tasks in the queue, which a few more workers can run.
        return cores;
    }
}
