package io.millrace.internal.limit;

/**
 * Lets tasks that hold a permit pass the capacity of a group whose queue has been seen to feed itself. Passing in turn would
 * leave one thread working, so for a while each has some credit. Any thread may call it, unless a method says otherwise.
 */
public final class RoomCredit {
    /** So many places beyond the capacity may one task take with no wait. */
    static final int CREDIT = 1024;

    static final long PATIENCE_NANOS = 1_000_000_000;

    private volatile long forAllUntil;

    /** For the group's own holders alone, and only those that a task submitted. */
    private volatile long forChildrenUntil;

    // The supervisor's own: a count that grows as the group's tasks start or end, and when it last did.
    private long seenMoves = -1;
    private long movedAt;

    public RoomCredit(long now) {
        forAllUntil = now;
        forChildrenUntil = now;
    }

    /** Whether a task that has taken so many places may take another. Credit for all lasts while it is used. */
    public boolean tryUse(int taken, boolean isChild, long now) {
        if (taken >= CREDIT) {
            return false;
        }
        if (now - forAllUntil < 0) {
            giveToAll(now);
            return true;
        }
        return isChild && now - forChildrenUntil < 0;
    }

    public void giveToAll(long now) {
        forAllUntil = now + PATIENCE_NANOS;
    }

    /** For the supervisor. */
    public void giveToChildren(long now) {
        forChildrenUntil = now + 2 * PATIENCE_NANOS; // A loan on a guess may take the first half.
        movedAt = now;
    }

    /** For the supervisor: whether a count of the group's starts and ends has long been the same. */
    public boolean standsStill(long moves, long now) {
        if (moves != seenMoves) {
            seenMoves = moves;
            movedAt = now;
        }
        return now - movedAt >= PATIENCE_NANOS;
    }
}
