package io.millrace.cluster;

import java.util.concurrent.TimeUnit;

/**
 * How many tasks of one type a node should have waiting in each queue's feed. Short tasks need many, to hide the round
 * trip. Long ones need one, or a slow node would sit on work that another could do. The worker's lock guards it.
 */
final class Prefetch {
    private static final int MOST = 512;

    /** The work to keep in hand: several round trips, and too little for anyone to miss. */
    private static final long HORIZON_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Other work may be what fills the room, and its end is not announced. */
    private static final long YIELD_NANOS = TimeUnit.SECONDS.toNanos(1);

    final Room room;

    /** Set while the room is paused and another node has the handler, which then runs this one's keyed tasks too. */
    boolean relaysKeyed;

    // The room as it was at the last look, which is cheaper than asking for every task.
    private boolean paused;
    private int limit;
    private int byRate;

    private long meanNanos;
    private int running;
    private boolean yielding;
    private long yieldedAt;

    /** Grows with each start, and collapses when short tasks wait behind something else. */
    private int earned = 1;

    Prefetch(Room room) {
        this.room = room;
        look(System.nanoTime());
    }

    void look(long now) {
        paused = room.isPaused();
        limit = room.limit();
        byRate = room.startsIn(HORIZON_NANOS);
        yielding &= now - yieldedAt < YIELD_NANOS;
    }

    int target() {
        if (wantsNone()) {
            return 0;
        }
        long byLength = meanNanos == 0 ? 1 : HORIZON_NANOS * Math.max(1, running) / meanNanos;
        // A pool grows only while it sees a backlog, and many threads take tasks in bursts.
        long byThreads = 1L + Math.min(running / 4, Math.max(0, limit - running));
        return (int) Math.min(Math.max(byLength, byThreads), Math.min(earned, byRate));
    }

    boolean wantsNone() {
        return paused || yielding;
    }

    /** Leaves the tasks to a node that has room for them, until one ends here or a while has passed. */
    void yieldToOthers(long now) {
        yielding = true;
        yieldedAt = now;
    }

    void started() {
        running++;
        earned = Math.min(earned + 1, MOST);
    }

    /** The time is zero if the handler was not reached. */
    void stopped(long nanos) {
        running--;
        yielding = false;
        if (nanos > 0) {
            meanNanos = Math.max(1, meanNanos == 0 ? nanos : meanNanos + (nanos - meanNanos) / 8);
        }
    }

    void stalled() {
        earned = 1;
    }
}
