package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.AgeMarks;
import io.millrace.internal.queue.Lane;
import org.jspecify.annotations.Nullable;

/** The shared lane of one priority, with the submitters that wait for room in it and the age of its tasks. */
final class Backlog {
    final Priority priority;
    final Lane lane = new Lane();
    final RoomWaiters waiters = new RoomWaiters();
    final AgeMarks ages = new AgeMarks();

    /** Tasks below this index have waited past the aging time. Written by the supervisor. */
    volatile long agedBelow;

    /** Whether tasks of this priority have aged in a worker's deque. Written by the supervisor. */
    volatile boolean agedLocally;

    Backlog(Priority priority) {
        this.priority = priority;
    }

    @Nullable
    Object poll() {
        Object entry = lane.poll();
        waiters.roomMayHaveOpened();
        return entry;
    }

    boolean hasAgedTask() {
        return lane.headIndex() < agedBelow || agedLocally;
    }

    long oldestWaitNanos(long now) {
        return ages.ageOf(lane.headIndex(), now);
    }
}
