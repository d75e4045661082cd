package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Keeps growth from exhausting one resource. Whatever has come into use since growth began is put down to the added
 * workers, and together they may take three fifths of what was free then.
 *
 * <p>For the heap that includes garbage, so the guard errs towards caution until the next collection. It takes workers
 * away only on a figure that has just fallen, as after a collection, and is still too high.
 *
 * <p>A task may hold the resource for only part of its time, and a new worker has not taken its share yet. So for a
 * task's time or two after a low estimate, the pool passes that estimate only in small steps. An estimate made
 * just after a collection shows what is really held, and binds for many task times.
 */
final class ShortageGuard {
    private static final double SHARE = 0.6;
    private static final double DANGEROUS_SHARE = 0.8;
    private static final double NOTABLE_SHARE = 0.125;
    private static final int REMEMBERED_TASKS = 8;
    private static final long SETTLED_NANOS = 10_000_000_000L;
    private static final long FIRST_USE_NANOS = 100_000_000;

    private boolean started;
    private long usedBefore;
    private int holdersBefore;
    private int mostHolders;
    private long changedAt;
    private long lastUsed;

    private boolean stopped;
    private long usedAtStop;
    private int holdersAtStop;
    private long grewAt;

    /** The lowest recent estimates: of all, and of those made just after a collection. */
    private final RecentMinimum lowest = new RecentMinimum();

    private final RecentMinimum lowestCollected = new RecentMinimum();
    private int holdersAtPeriod;

    private int affordable = NO_LIMIT;
    private boolean nearlyExhausted;

    void observe(Usage usage, int base, long taskNanos, long now) {
        long used = usage.used();
        int holders = usage.holders();
        if (holders > mostHolders) {
            mostHolders = holders;
            grewAt = now;
            changedAt = now;
        }
        if (!started || holders <= base || now - changedAt > SETTLED_NANOS || overestimatesWorkers(usage, now)) {
            started = true;
            usedBefore = used;
            holdersBefore = holders;
            mostHolders = holders;
        }
        usedBefore = Math.min(usedBefore, used);
        holdersBefore = Math.min(holdersBefore, holders);

        double free = (double) Math.max(0, usage.limit() - usedBefore);
        long taken = used - usedBefore;
        int added = holders - holdersBefore;
        // Until a worker has been added, all that is in use may be the workers'. One more is risked to find out.
        double each = added > 0 ? (double) taken / added : (double) used / Math.max(1, holders);
        int estimate = (int) (holdersBefore + Math.max(1, SHARE * free / Math.max(each, Double.MIN_NORMAL)));
        holdersAtPeriod = lowest.advance(now, taskNanos) ? holders : holdersAtPeriod;
        lowestCollected.advance(now, REMEMBERED_TASKS * taskNanos);
        if (added > 0 && taken > NOTABLE_SHARE * free) {
            lowest.add(estimate);
            lowestCollected.add(used < lastUsed ? estimate : NO_LIMIT);
        }
        int smallStep = holdersAtPeriod + holdersAtPeriod / 5 + 1;
        affordable = Math.min(Math.min(estimate, lowestCollected.get()), Math.max(lowest.get(), smallStep));
        nearlyExhausted = added > 0 && used < lastUsed && taken > DANGEROUS_SHARE * free;

        boolean stops = estimate <= holders;
        if (stops && (!stopped || used < lastUsed)) {
            usedAtStop = used;
            holdersAtStop = holders;
        }
        stopped = stops;
        changedAt = stops ? now : changedAt;
        lastUsed = used;
    }

    /** Whether workers that were added in spite of the guard, for a stall, took far less than it expected. */
    private boolean overestimatesWorkers(Usage usage, long now) {
        int since = usage.holders() - holdersAtStop;
        if (!stopped || since <= 0 || usage.used() < lastUsed || now - grewAt < FIRST_USE_NANOS) {
            return false;
        }
        double expected = (double) (usedAtStop - usedBefore) / Math.max(1, holdersAtStop - holdersBefore);
        return usage.used() - usedAtStop < since * expected / 8;
    }

    /** How many workers there is enough for. */
    int affordable() {
        return affordable;
    }

    /** Whether that rests on what added workers were seen to take. */
    boolean isMeasured() {
        return mostHolders > holdersBefore;
    }

    /** Whether so little is left that workers beyond those should park. */
    boolean isNearlyExhausted() {
        return nearlyExhausted;
    }

    /** The lowest of the values of the present period and of the one before. */
    static final class RecentMinimum {
        private int present = NO_LIMIT;
        private int before = NO_LIMIT;
        private long periodStart;

        /** Moves time on, and returns whether a new period has begun. */
        boolean advance(long now, long periodNanos) {
            long age = now - periodStart;
            if (age < periodNanos) {
                return false;
            }
            before = age > 2 * periodNanos ? NO_LIMIT : present;
            present = NO_LIMIT;
            periodStart = now;
            return true;
        }

        void add(int value) {
            present = Math.min(present, value);
        }

        /** {@link SizingStrategy#NO_LIMIT} if there were none. */
        int get() {
            return Math.min(present, before);
        }
    }
}
