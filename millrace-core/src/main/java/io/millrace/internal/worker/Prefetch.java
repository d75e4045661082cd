package io.millrace.internal.worker;

import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.Spin;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.task.Job;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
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
    private static final VarHandle TRANSFERRING = Handles.field(MethodHandles.lookup(), "transferring", boolean.class);
    private static final int MOST = 64;
    private static final long TINY_NANOS = 1_500;
    private static final long LAG_NANOS = 2_000;

    public final WorkDeque tasks = WorkDeque.create(MOST);

    private final PoolContext context;
    private final IdleWorkers idle;
    private final LevelQueue level;

    @SuppressWarnings("UnusedVariable") // Read through TRANSFERRING.
    private boolean transferring;

    private int size = 1;
    private int shortBatches;

    /** How many tasks the batch that is being timed had; zero if there is none. */
    private int taken;

    /** Whether that batch is from a side lane. */
    private boolean inside;

    private long takenAt;
    private long finishedBefore;

    Prefetch(PoolContext context, LevelQueue level, IdleWorkers idle) {
        this.context = context;
        this.level = level;
        this.idle = idle;
    }

    /** For any thread. */
    public @Nullable Object poll() {
        return tasks.steal();
    }

    /** For its own worker. */
    @Nullable
    Object next() {
        return tasks.takeOldest();
    }

    boolean isEmpty() {
        return tasks.isEmpty();
    }

    /** For a worker that has run out of tasks of its own. */
    public void end(long finished) {
        if (taken > 1 || (taken == 1 && (size > 1 || inside || level.lane.looksReady()))) {
            long ran = finished - finishedBefore; // A key's first task brings its followers.
            size = System.nanoTime() - takenAt < ran * TINY_NANOS ? Math.min(MOST, 2 * size) : 1;
        }
        taken = 0;
        finishedBefore = finished;
        tasks.renewIfEmpty(finished);
    }

    /** For a worker that has slept: what comes next may be nothing like what came before. */
    void forget() {
        size = 1;
    }

    /** Takes the next batch, and gives its first task. */
    public @Nullable Object begin() {
        inside = false;
        if (shortBatches >= 2) {
            // Right behind a producer, it would take each cache line from it as soon as that was first written.
            shortBatches = 1;
            Spin.pause(LAG_NANOS);
        }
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

    /** Takes the tiny tasks that follow one which this worker has just taken from an outbox. */
    void beginBehind(Outbox source, Predicate<Object> isTiny) {
        if (size > 1) {
            transferring = true;
            try {
                source.moveIf(tasks, size - 1, isTiny);
            } finally {
                TRANSFERRING.setRelease(this, false);
            }
        }
        inside = true;
        taken = 1 + tasks.size();
        takenAt = System.nanoTime();
    }

    private @Nullable Object takeSeveral(int extra) {
        Object first;
        transferring = true; // Published by the CAS that claims the batch.
        try {
            first = level.lane.pollBatch(tasks, extra);
        } finally {
            TRANSFERRING.setRelease(this, false); // Pairs with the read in awaitTransfer.
        }
        level.waiters.roomMayHaveOpened();
        int moved = tasks.size();
        shortBatches = moved > 0 && moved < extra ? shortBatches + 1 : 0;
        if (moved > 0) {
            idle.signal();
        }
        // Each job's cache line is still its submitter's. Plain stores fetch them all at once, and not one to each CAS.
        for (int i = moved - 1; i >= 0; i--) {
            if (tasks.peek(i) instanceof Job<?> job) {
                job.forgetSlot();
            }
        }
        return first;
    }

    /** Waits until tasks that have left the lane have arrived here. */
    public void awaitTransfer() {
        for (int round = 0; (boolean) TRANSFERRING.getVolatile(this); round++) {
            Spin.await(round);
        }
    }
}
