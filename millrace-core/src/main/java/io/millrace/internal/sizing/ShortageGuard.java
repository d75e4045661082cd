package io.millrace.internal.sizing;

import static io.millrace.internal.sizing.SizingStrategy.NO_LIMIT;

/**
 * Keeps growth from exhausting one resource. Whatever has come into use since growth began is put down to the added
 * workers, and together they may take three fifths of what was free then.
 *
 * <p>For the heap that includes garbage, so the guard errs towards caution until the next collection. It takes workers
 * away only on a figure that has just fallen, as after a collection, and is still too high.
 */
final class ShortageGuard {
    private static final double SHARE = 0.6;
    private static final double DANGEROUS_SHARE = 0.8;
    private static final long SETTLED_NANOS = 10_000_000_000L;
    private static final long FIRST_USE_NANOS = 100_000_000;

    private boolean started;
    private long usedBefore;
    private int holdersBefore;
    private int mostHolders;
    private long eventAt;
    private long lastUsed;

    private boolean stopped;
    private long usedAtStop;
    private int holdersAtStop;
    private long grewAt;

    private int affordable = NO_LIMIT;
    private boolean overdrawn;

    void observe(Usage usage, int base, long now) {
        long used = usage.used();
        int holders = usage.holders();
        if (holders > mostHolders) {
            mostHolders = holders;
            grewAt = now;
            eventAt = now;
        }
        if (!started || holders <= base || now - eventAt > SETTLED_NANOS || blamesWorkersWrongly(usage, now)) {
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
        affordable = (int) (holdersBefore + Math.max(1, SHARE * free / Math.max(each, Double.MIN_NORMAL)));
        overdrawn = added > 0 && used < lastUsed && taken > DANGEROUS_SHARE * free;

        boolean stops = affordable <= holders;
        if (stops && (!stopped || used < lastUsed)) {
            usedAtStop = used;
            holdersAtStop = holders;
        }
        stopped = stops;
        eventAt = stops ? now : eventAt;
        lastUsed = used;
    }

    /** Whether workers that were added in spite of the guard, for a stall, took far less than it expected. */
    private boolean blamesWorkersWrongly(Usage usage, long now) {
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

    /** Whether workers beyond those should stand down. */
    boolean isOverdrawn() {
        return overdrawn;
    }
}
