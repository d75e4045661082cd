package io.millrace.internal.worker;

import io.millrace.Priority;
import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.Lane.Answer;
import io.millrace.internal.queue.PaddedLong;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.Alerts;
import io.millrace.internal.support.RoomWaiters;
import io.millrace.internal.task.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The waiting tasks of one priority, and the submitters that wait for room among them. Any thread may call any method.
 *
 * <p>Tasks from outside wait in the main lane. Due timers, and what each worker submits, wait in <em>side lanes</em>,
 * so that they can go first. Each of those also takes a <em>place</em>, one unit of capacity, in the main lane. So the
 * main lane enforces the bound for all, and counts a task from before it enters its side lane until after it has left.
 */
public class LevelQueue {
    /** Created eagerly: linking a lambda allocates, and the heap may be full by then. */
    private static final Predicate<Object> ANY = Objects::nonNull;

    private static final long FORCED = Long.MAX_VALUE;

    public final Priority priority;
    public final Lane lane = new Lane();
    public final Lane due = new Lane();
    public final RoomWaiters waiters = new RoomWaiters();

    /** Tasks below this index of the main lane have waited past the aging time. Written by the supervisor. */
    private volatile long agedBelow;

    /** Whether tasks of this priority have aged in a side lane or a deque. Written by the supervisor. */
    private volatile boolean agedElsewhere;

    /** The places of appends that failed, until a thread with stack to spare gives them back. Written under the lock. */
    private volatile int unusedPlaces;

    private final RunQueues queues;
    /** Not a LongAdder, which may allocate, and so throw after a task has been dequeued. */
    private final PaddedLong leftSideLanes = PaddedLong.create();

    protected LevelQueue(Priority priority, RunQueues queues) {
        this.priority = priority;
        this.queues = queues;
    }

    /** Queues the entry in the outbox, or with none in the main lane, if fewer than {@code capacity} wait. */
    public Answer offer(@Nullable Outbox outbox, Object entry, long capacity) {
        Job<?> job = entry instanceof Job<?> ticket ? ticket : null;
        if (outbox == null) {
            return lane.offer(entry, job, capacity) ? Answer.ACCEPTED : lane.offerExactly(entry, job, capacity);
        }
        return addBeside(outbox, entry, job, capacity);
    }

    /** Like {@link #offer}, whatever the capacity and even after shutdown. */
    public void force(@Nullable Outbox outbox, Object entry) {
        Job<?> job = entry instanceof Job<?> ticket ? ticket : null;
        if (outbox == null) {
            lane.force(entry, job);
        } else {
            Answer unused = addBeside(outbox, entry, job, FORCED);
        }
    }

    /** Queues the job of a timer that is due, whatever the capacity. */
    public void forceDue(Job<?> job) {
        Answer unused = addBeside(null, job, job, FORCED);
        if (this == queues.normal) {
            queues.alerts.set(Alerts.TIMER_DUE, true);
        }
    }

    /** Takes a place, and queues the entry in the outbox, or with none among the due timers. */
    private Answer addBeside(@Nullable Outbox outbox, Object entry, @Nullable Job<?> job, long capacity) {
        if (outbox == null || capacity == FORCED) {
            lane.forceHoldBeside(1);
        } else {
            // A place that shows for a moment can hold up a shutdown. The pool's own worker moves that on as it parks.
            Answer answer = outbox.hasDeque() ? lane.holdBesideQuickly(capacity) : lane.holdBeside(capacity);
            if (answer != Answer.ACCEPTED) {
                return answer;
            }
        }
        try {
            if (outbox != null) {
                outbox.append(entry, job);
            } else {
                due.force(entry, job);
            }
            return Answer.ACCEPTED;
        } catch (RuntimeException | Error failure) {
            synchronized (this) {
                try {
                    unusedPlaces = unusedPlaces + 1; // With no call, since the stack may have overflowed.
                } catch (StackOverflowError onLocking) { // See StackGuard.
                    unusedPlaces = unusedPlaces + 1;
                }
            }
            releaseUnusedPlaces();
            throw failure;
        }
    }

    private synchronized void releaseUnusedPlaces() {
        lane.releaseBeside(unusedPlaces);
        unusedPlaces = 0;
    }

    /** Takes the entry that a worker with nothing of its own would. */
    public @Nullable Object poll() {
        return poll(depth -> {});
    }

    /** Like {@link #poll()}, and reports the {@link Picker#depth} of the entry, unless that is zero. */
    public @Nullable Object poll(IntConsumer depth) {
        Object entry = pollDue();
        while (entry == null) {
            Outbox source = queues.outboxes.awaited(this);
            source = source != null ? source : queues.outboxes.anyReady(this, false);
            if (source == null) {
                return pollOutside();
            }
            entry = source.poll();
            if (entry != null) {
                depth.accept(source.childDepth());
            }
        }
        return entry;
    }

    @Nullable
    Object pollOutside() {
        Object entry = lane.poll();
        waiters.roomMayHaveOpened();
        return entry;
    }

    @Nullable
    Object pollDue() {
        return pollIf(due, ANY);
    }

    /** Takes the oldest entry of one of its lanes, if that passes the test. */
    public @Nullable Object pollIf(Lane from, Predicate<Object> test) {
        Object entry = from == lane ? lane.pollIf(test) : from.pollExclusivelyIf(test);
        if (entry != null) {
            noteDeparture(from, 1);
        }
        return entry;
    }

    /** Gives back the place of a job that will not be picked. False if that slot no longer holds it. */
    public boolean remove(Job<?> job, Segment segment, int slot) {
        boolean removed = segment.lane().remove(job, segment, slot);
        if (removed) {
            noteDeparture(segment.lane(), 1);
        }
        return removed;
    }

    /** Moves a side lane's oldest entries to the caller's own deque, while they pass the test. */
    void moveIf(Lane side, WorkDeque into, int most, Predicate<Object> test) {
        int moved = side.moveExclusivelyIf(into, most, test);
        if (moved > 0) {
            noteDeparture(side, moved);
        }
    }

    protected final void noteDeparture(Lane from, int entries) {
        if (from != lane) {
            lane.releaseBeside(entries);
            leftSideLanes.addAndGet(entries);
        }
        waiters.roomMayHaveOpened();
    }

    /** Its lanes: the main one first. */
    public List<Lane> lanes() {
        List<Lane> lanes = new ArrayList<>(List.of(lane, due));
        for (Outbox outbox : queues.outboxes.listed()) {
            Lane side = outbox.lane();
            if (outbox.level == this && side != null) {
                lanes.add(side);
            }
        }
        return lanes;
    }

    /** Whether its lanes are empty. Never misses a task that has been given its place. */
    public boolean isEmpty() {
        if (unusedPlaces != 0) {
            releaseUnusedPlaces();
        }
        return lane.isEmpty() && lane.heldBeside() == 0;
    }

    /** Causes producers less cache contention than {@link #isEmpty}, but misses a task that is not yet published. */
    boolean looksReady() {
        return lane.looksReady() || due.looksReady() || queues.outboxes.anyReady(this, true) != null;
    }

    /** Grows whenever a task leaves one of its lanes. */
    public long departures() {
        return lane.headIndex() + leftSideLanes.get();
    }

    /** How many tasks have entered the main lane, or have left a side lane. */
    public long countPassing() {
        return leftSideLanes.get() + lane.tailIndex();
    }

    /** The tasks that wait for their key. */
    public long countHeldByKeys() {
        return Math.max(0, lane.heldCount() - lane.heldBeside());
    }

    boolean hasAgedTask() {
        return lane.headIndex() < agedBelow || agedElsewhere;
    }

    public long oldestWaitNanos(long now) {
        long oldest = 0;
        for (Lane each : lanes()) {
            oldest = Math.max(oldest, each.oldestWaitNanos(now));
        }
        return oldest;
    }

    /**
     * For the supervisor: timestamps the tasks that are queued now, and marks those that have waited past the aging
     * time.
     *
     * @param agedInDeque whether tasks of this priority have done so in a worker's deque
     */
    public void age(long now, long aging, boolean agedInDeque) {
        boolean elsewhere = agedInDeque;
        for (Lane each : lanes()) {
            each.ages.mark(each.headIndex(), each.tailIndex(), now);
            elsewhere |= each != lane && each.oldestWaitNanos(now) >= aging;
        }
        long below = lane.ages.indexOlderThan(aging, now);
        if (agedBelow != below || agedElsewhere != elsewhere) {
            agedBelow = below;
            agedElsewhere = elsewhere;
        }
    }

    /** Gives back the place of a job that will not be picked, wherever it waits. */
    public void unqueue(Job<?> job, @Nullable Segment segment) {
        if ((segment == null || !remove(job, segment, job.slot)) && this == queues.normal) {
            queues.local.remove(job);
        }
    }

    public boolean isOfGroup() {
        return false;
    }

    /** How many tasks may wait here. */
    public long capacity() {
        return queues.context.settings().capacity;
    }

    /** Call once a task has been queued, with no lock held. Returns whether a worker is to be signalled. */
    public boolean onQueued(boolean mayRunUserCode) {
        return true;
    }
}
