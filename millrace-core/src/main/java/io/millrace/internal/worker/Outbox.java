package io.millrace.internal.worker;

import io.millrace.internal.queue.Lane;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.task.Job;
import java.lang.ref.WeakReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one worker, of any pool, has submitted at one priority of this pool, oldest first. Only that worker adds to it;
 * any thread takes from it.
 *
 * <p>A worker's {@code NORMAL} tasks for its own pool go to its deque, and once that is full, to a side lane; all
 * others go to the lane alone. Two rules keep the order across them. The owner does not go back to the deque until the
 * lane is empty, and nobody takes from the lane until what the deque held before it has left.
 *
 * <p>Tiny tasks that the owner has taken from a side lane as a batch count as its own, and go first. So they stay ahead
 * of tasks from other threads if the owner blocks.
 */
public final class Outbox {
    /** A task that spills so many is taken to be a producer, and not a node of a tree. */
    private static final int PRODUCER_SPILLS = 32;

    public final LevelQueue level;

    /** Weak, so that one pool does not keep another alive. */
    final WeakReference<Worker> owner;

    /** Whether {@link Outboxes} lists it. Written under that object's lock. */
    volatile boolean listed;

    /** Whether its tasks have kept others waiting for so long that they no longer go first. Set by the supervisor. */
    volatile boolean yielding;

    /** What the supervisor last saw of it. */
    final OutboxTurns.Seen seen = new OutboxTurns.Seen();

    private final Outboxes all;
    private final @Nullable WorkDeque deque;

    /** Made once, since a full heap must not keep a queue from draining. */
    private final Predicate<Object> dequePassed = this::isDequePassed;

    private volatile @Nullable Lane lane;

    /** The owner's batch, while that is from a side lane. */
    private volatile @Nullable WorkDeque batch;

    private volatile long batches;

    /** False if the owner has found the lane empty since it last appended. Owner only. */
    private boolean hasSpilled;

    // Which of the owner's tasks has last appended, by the count of those before it, and how often. Owner only.
    private long spillingTask;
    private int spillsOfTask;

    /** Where the deque ended when the lane last ceased to be empty. */
    private volatile long dequeEnd;

    Outbox(Outboxes all, LevelQueue level, WeakReference<Worker> owner, @Nullable WorkDeque deque) {
        this.all = all;
        this.level = level;
        this.owner = owner;
        this.deque = deque;
    }

    /**
     * Owner only: whether a task is to go to the lane though the deque may have room. There it would overtake one in the
     * lane, as only a tiny one may. And a producer's tasks stay in the lane, from which others take them in batches.
     */
    boolean diverts(Object entry, Picker picker) {
        if (!hasSpilled) {
            return false;
        }
        long task = picker.finished();
        if (task != spillingTask) {
            spillingTask = task;
            spillsOfTask = 0;
        }
        if (spillsOfTask >= PRODUCER_SPILLS) {
            return true;
        }
        Lane side = lane;
        hasSpilled = side != null && !side.isEmpty();
        return hasSpilled && !picker.tiny.includes(entry);
    }

    /** Owner only, after a push on the deque. */
    void pushed() {
        if (!listed) {
            try {
                all.list(this);
            } catch (OutOfMemoryError exhausted) {
                // The task is accepted, and is still found in its deque; it only loses its turn.
            }
        }
    }

    /** Owner only: records its batch if that came from a side lane, or null if it came from the main lane. */
    @SuppressWarnings("NonAtomicVolatileUpdate")
    void setBatch(@Nullable WorkDeque tasks) {
        if (tasks != null) {
            batch = tasks;
            batches++;
            pushed();
        } else if (batch != null) {
            batch = null;
        }
    }

    /** Owner only. The entry already has its place. Whatever can throw comes before it is queued. */
    void append(Object entry, @Nullable Job<?> job) {
        Lane side = lane;
        if (side == null) {
            side = new Lane();
            lane = side;
        }
        if (!listed) {
            all.list(this);
        }
        if (deque != null && dequeEnd != deque.bottomIndex() && side.isEmpty()) {
            dequeEnd = deque.bottomIndex();
        }
        if (!hasSpilled || spillsOfTask < PRODUCER_SPILLS) {
            hasSpilled = true; // Not each time, since takers read this cache line.
            spillsOfTask++;
        }
        side.force(entry, job);
    }

    /** Whether the owner may have taken a place, and not yet appended. Listing it again after that could overflow the stack. */
    boolean mayBeAppendedTo() {
        Worker worker = owner.get();
        return level.lane.heldBeside() > 0 && worker != null && !worker.isAtRest();
    }

    /** Takes the oldest entry. Null if there is none, or another thread was quicker. */
    @Nullable
    Object poll() {
        WorkDeque batched = batch;
        Object entry = batched != null ? batched.steal() : null;
        Lane side = lane;
        entry = entry == null && side != null ? level.pollIf(side, dequePassed) : entry;
        return entry != null || deque == null ? entry : deque.steal();
    }

    /** Moves the oldest entries of its lane to the caller's own deque, while they pass the test. */
    void moveIf(WorkDeque into, int most, Predicate<Object> test) {
        Lane side = lane;
        if (side != null && isDequePassed(side)) {
            level.moveIf(side, into, most, test);
        }
    }

    private boolean isDequePassed(Object unusedOldest) {
        return deque == null || deque.topIndex() >= dequeEnd || deque.isEmpty();
    }

    @Nullable
    Lane lane() {
        return lane;
    }

    boolean leads() {
        return !yielding;
    }

    boolean hasDeque() {
        return deque != null;
    }

    boolean laneLooksReady() {
        Lane side = lane;
        return side != null && side.looksReady();
    }

    boolean looksReady() {
        return (deque != null && !deque.isEmpty()) || laneLooksReady() || batchSize() > 0;
    }

    private int batchSize() {
        WorkDeque batched = batch;
        return batched == null ? 0 : batched.size();
    }

    /** About how many entries it holds. */
    long size() {
        Lane side = lane;
        return (deque == null ? 0 : deque.size()) + (side == null ? 0 : side.countSlots()) + batchSize();
    }

    /** Grows whenever its oldest entry leaves, or the owner takes a batch. */
    long departures() {
        Lane side = lane;
        return (deque == null ? 0 : deque.topIndex()) + (side == null ? 0 : side.headIndex()) + batches;
    }

    /** The ordinal of its priority or of its owner's task, whichever is the more urgent. */
    int rank() {
        Worker worker = owner.get();
        return Math.min(
                level.priority.ordinal(),
                worker == null
                        ? Integer.MAX_VALUE
                        : worker.picker.lastPriority().ordinal());
    }

    /** The {@link Picker#depth} of a task that is taken from it. */
    int childDepth() {
        Worker worker = owner.get();
        return worker == null ? 1 : worker.picker.childDepth();
    }

    /** The owner, if it may be waiting for these tasks. One that waits for room is not: it has more to submit. */
    @Nullable
    Worker waitingOwner() {
        Worker worker = owner.get();
        return worker != null && worker.isWaiting() && worker.waits.room() == null && looksReady() ? worker : null;
    }
}
