package io.millrace.internal.engine;

import io.millrace.Priority;
import io.millrace.internal.queue.AgeMarks;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Segment;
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

    /** Queues the job of a timer that is due, whatever the capacity. */
    void forceDue(Job<?> job) {
        lane.force(job, job);
    }

    /** Gives back the place of a job that will not be picked. False if that slot no longer holds it. */
    boolean remove(Job<?> job, Segment segment, int slot) {
        boolean removed = lane.remove(job, segment, slot);
        if (removed) {
            waiters.roomMayHaveOpened();
        }
        return removed;
    }

    /** Whether no task that could start waits here. */
    boolean isEmpty() {
        return lane.isEmpty();
    }

    /** Grows whenever a task leaves. */
    long departures() {
        return lane.headIndex();
    }

    /** The tasks that wait for their key. */
    long countHeldByKeys() {
        return lane.heldCount();
    }

    boolean hasAgedTask() {
        return lane.headIndex() < agedBelow || agedLocally;
    }

    long oldestWaitNanos(long now) {
        return ages.ageOf(lane.headIndex(), now);
    }
}
