package io.millrace.internal.sizing;

/**
 * Remembers how many workers the last burst of blocking tasks needed, so that the next gets them in one step. Only a
 * small burst counts, since the next may be of another kind; and none does while a line has lately been seen.
 */
final class RecentBurst {
    private static final long MEMORY_NANOS = 60_000_000_000L;

    private final int largest;
    private int size;
    private long seenAt;
    private boolean sawLine;

    /** The most tasks that have been blocked or waiting at once, in the present backlog. */
    private long demand;

    RecentBurst(int largest) {
        this.largest = largest;
    }

    /** Takes a sample, and whether it shows that workers queue for something. */
    void observe(LoadSample sample, boolean hasLine) {
        if (sample.now() - seenAt > MEMORY_NANOS) {
            size = 0;
            sawLine = false;
        }
        if (hasLine) {
            size = 0;
            sawLine = true;
            seenAt = sample.now();
        } else if (!sawLine && sample.queued() == 0 && sample.blocked() > size / 2 && !sample.isMeeting()) {
            // Tasks that ended while the pool grew needed workers too, but no step more than doubles what has been
            // seen.
            int needed = demand <= largest ? (int) Math.min(demand, 2L * sample.blocked()) : 0;
            size = Math.min(largest, Math.max(size, Math.max(needed, sample.blocked())));
            seenAt = sample.now();
        }
        demand = sample.queued() > 0 && sample.blocked() > 0 ? Math.max(demand, sample.blocked() + sample.queued()) : 0;
    }

    /** The workers that the present tasks need, if they are not many more than that burst had; otherwise zero. */
    int sizeFor(LoadSample sample) {
        if (sample.now() - seenAt > MEMORY_NANOS) {
            return 0;
        }
        long tasks = sample.active() + sample.queued();
        return tasks <= size + size / 4 ? (int) Math.max(size, Math.min(largest, tasks)) : 0;
    }
}
