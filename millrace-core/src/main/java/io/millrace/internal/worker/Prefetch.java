package io.millrace.internal.worker;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.task.Job;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@code NORMAL} tasks that one worker has taken from a lane at once. Only that worker begins and ends a
 * batch; any thread may take from it, oldest first.
 *
 * <p>A worker that steals from a batch may already have run later tasks, so batches are only for tiny tasks.
 * The size doubles while tasks are that small, and is back at one as soon as they are not.
 */
public final class Prefetch {
    private static final int MAX_SIZE = 64;
    private static final long TINY_NANOS = 1_500;
    private static final long PRODUCER_LEAD_NANOS = 2_000;

    static {
        // Loading a class takes memory, and touchAll first needs this one with a task in hand.
        Class<?> unused = ContextTask.class;
    }

    public final WorkDeque tasks = WorkDeque.create(MAX_SIZE);

    private final PoolContext context;
    private final IdleWorkers idle;
    private final LevelQueue level;

    /** Not set through a VarHandle: its first use needs memory, and comes when tasks are already in hand. */
    private volatile boolean transferring;

    private int size = 1;
    private int shortBatches;

    /** How many tasks the batch that is being timed had; zero if there is none. */
    private int taken;

    /** Whether that batch is from a side lane. */
    private boolean fromSideLane;

    private long takenAt;
    private long finishedBefore;

    Prefetch(PoolContext context, LevelQueue level, IdleWorkers idle) {
        this.context = context;
        this.level = level;
        this.idle = idle;
    }

    /** Steals the oldest task. Any thread may call it. */
    public @Nullable Object poll() {
        return tasks.steal();
    }

    /** Takes the oldest task. Only the owner may call it. */
    @Nullable
    Object next() {
        return tasks.takeOldest();
    }

    boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** Ends the batch once the worker has no local tasks, and sizes the next by how long this one took. */
    public void end(long finished) {
        if (taken > 1 || (taken == 1 && (size > 1 || fromSideLane || level.lane.looksReady()))) {
            long ran = finished - finishedBefore; // This may exceed the batch: a keyed task brings its KeyBatch.
            size = System.nanoTime() - takenAt < ran * TINY_NANOS ? Math.min(MAX_SIZE, 2 * size) : 1;
        }
        taken = 0;
        finishedBefore = finished;
        tasks.renewIfEmpty(finished);
    }

    /** Resets the size when the worker parks, since the next tasks may be of another kind. */
    void forget() {
        size = 1;
    }

    /** Takes the next batch, and gives its first task. */
    public @Nullable Object begin() {
        fromSideLane = false;
        letProducerGetAhead();
        if (!level.lane.looksReady()) {
            return null;
        }
        if (!context.settings().buffered) {
            return level.pollOutside();
        }
        Object first = size == 1 ? level.pollOutside() : takeSeveral(size - 1);
        taken = first == null ? 0 : 1 + tasks.size();
        takenAt = System.nanoTime();
        return first;
    }

    /** Right behind the producer, this worker would contend for every cache line that it writes. */
    private void letProducerGetAhead() {
        if (shortBatches >= 2) {
            shortBatches = 1;
            Spin.pause(PRODUCER_LEAD_NANOS);
        }
    }

    private void noteMoved(int wanted) {
        int moved = tasks.size();
        shortBatches = moved > 0 && moved < wanted ? shortBatches + 1 : 0;
    }

    /** Takes the tiny tasks that follow one which this worker has just taken from an outbox. */
    void beginBehind(Outbox source, boolean ofAnotherWorker, Predicate<Object> isTiny) {
        if (size > 1) {
            if (ofAnotherWorker) {
                letProducerGetAhead();
            }
            transferring = true;
            try {
                source.moveIf(tasks, size - 1, isTiny);
            } finally {
                transferring = false;
            }
            noteMoved(ofAnotherWorker ? size - 1 : 0);
            touchAll();
        }
        fromSideLane = true;
        taken = 1 + tasks.size();
        takenAt = System.nanoTime();
    }

    private @Nullable Object takeSeveral(int extra) {
        Object first;
        transferring = true;
        try {
            first = level.lane.pollBatch(tasks, extra);
        } finally {
            transferring = false;
        }
        level.waiters.roomMayHaveOpened();
        noteMoved(extra);
        if (!tasks.isEmpty()) {
            idle.signal();
        }
        touchAll();
        return first;
    }

    /** Fetches the entries' cache lines from the submitter: plain stores overlap their misses, and later CASes would not. */
    private void touchAll() {
        for (int i = tasks.size() - 1; i >= 0; i--) {
            Object entry = tasks.peek(i);
            if (entry instanceof Job<?> job) {
                job.forgetSlot();
            } else if (entry instanceof ContextTask task) {
                task.touch();
            }
        }
    }

    /** Waits until tasks that have left the lane have arrived here. */
    public void awaitTransfer() {
        for (int round = 0; transferring; round++) {
            Spin.await(round);
        }
    }
}
