package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Says how many workers are worth having. Where there is a rate to measure, {@link RateSearch} decides. This class
 * covers the times when there is none: it gives a new load a few dozen workers on credit, and doubles them at intervals
 * while none of the blocked tasks ends.
 */
final class GrowthGate {
    private static final int LEAST_CREDIT = 32;
    private static final int CREDIT_A_CORE = 4;
    private static final long SHORT_SILENCE_NANOS = 20_000_000;
    private static final long LONG_SILENCE_NANOS = 250_000_000;
    private static final long STANDING_NANOS = 50_000_000;
    private static final long FORGET_NANOS = 500_000_000;
    private static final long SUSPICION_NANOS = 1_000_000_000;

    private final int cores;
    private final int credit;
    private final RateSearch search = new RateSearch();

    private boolean started;
    private long lastAt;
    private long backlogSince;
    private long pressedAt;
    private long blockedAt;
    private int ceiling;

    private long movedAt;
    private boolean hasMoved;
    private long doubledAt;
    private boolean wasSilent;

    private long suspectUntil;

    GrowthGate(int cores) {
        this.cores = cores;
        this.credit = creditFor(cores);
    }

    static int creditFor(int cores) {
        return Math.max(LEAST_CREDIT, CREDIT_A_CORE * cores);
    }

    /** The most workers that should run. Must see every sample. */
    int ceiling(LoadSample sample, long taskNanos) {
        long now = sample.now();
        followBacklog(sample);
        Waits waits = sample.waits();
        if (waits.meeting() > 0 && 2 * waits.meeting() >= sample.blocked()) {
            // Nobody leaves until enough have come, so the rate says nothing.
            search.begin(sample, hasMoved);
            ceiling = NO_LIMIT;
            return ceiling;
        }
        int elsewhere = sample.blocked() - waits.alone() - waits.meeting() - waits.linedUp();
        // Many parked beside a few that work is how a line looks in which each waiter has a latch of its own.
        boolean suspect = elsewhere > 0 && waits.alone() >= Math.max(2, elsewhere / 2);
        suspectUntil = suspect ? now + SUSPICION_NANOS : suspectUntil;
        boolean careful = suspectUntil - now > 0;

        int slack = followSilence(sample, taskNanos, careful);
        search.observe(sample, careful);
        if (search.isBinding()) {
            ceiling = search.limit();
        } else {
            search.raiseLimit(sample.active() - cores);
            ceiling = Math.max(search.limit(), careful ? 2 * elsewhere + 2 : credit);
            if (sample.queued() <= credit && (!careful || waits.lines().isEmpty())) {
                // Here the caller feels each delay, and the harm that can be done is small.
                ceiling = Math.max(ceiling, sample.active() + credit);
            }
        }
        return ceiling + slack;
    }

    /** Whether the last ceiling rests on a measurement. */
    boolean isProven() {
        return search.isBinding() && !wasSilent;
    }

    private void followBacklog(LoadSample sample) {
        long now = sample.now();
        boolean afresh = !started || now - lastAt > FORGET_NANOS;
        if (afresh) {
            started = true;
            movedAt = now;
            hasMoved = false;
            wasSilent = false;
            suspectUntil = now;
        }
        lastAt = now;
        backlogSince = afresh || sample.queued() == 0 ? now : backlogSince;
        blockedAt = afresh || sample.blocked() > 0 ? now : blockedAt;
        // The rate of tasks that only compute is no measure for the blocking ones that come after them.
        boolean computes = sample.active() > 0 && now - blockedAt > SHORT_SILENCE_NANOS;
        if (afresh || computes || now - pressedAt > Math.max(FORGET_NANOS, 2 * search.expectedTaskNanos())) {
            search.begin(sample, hasMoved);
            pressedAt = now;
        } else if (sample.queued() > 0
                && sample.blocked() > 0
                && (sample.active() >= ceiling || now - backlogSince > STANDING_NANOS)) {
            pressedAt = now;
        }
    }

    /** Returns how many workers may run beyond the ceiling because nothing moves. */
    private int followSilence(LoadSample sample, long taskNanos, boolean careful) {
        long now = sample.now();
        if (sample.waits().moved() || sample.blocked() == 0) {
            if (wasSilent) {
                search.resume(sample, hasMoved);
            }
            hasMoved = sample.blocked() > 0 || (hasMoved && now - movedAt < SHORT_SILENCE_NANOS);
            wasSilent = false;
            movedAt = now;
        }
        long usual = 2 * Math.max(taskNanos, search.expectedTaskNanos());
        if (now - movedAt <= Math.max(SHORT_SILENCE_NANOS, usual)) {
            doubledAt = movedAt;
            return 0;
        }
        search.abandonStepDown(sample);
        if (now - doubledAt >= Math.max(usual, careful ? 2 * LONG_SILENCE_NANOS : LONG_SILENCE_NANOS)) {
            wasSilent = true;
            doubledAt = now;
            search.raiseLimit(Math.min(sample.max(), 2 * sample.active()));
        }
        // The blocked may be waiting for tasks in the queue, which a few more workers can run.
        return cores;
    }
}
