package io.millrace.internal.pool;

import io.millrace.internal.group.Permit;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.loop.Chunks;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.Worker;

/**
 * Lets the thread that began a brief {@link ParallelLoop}, and waits for it, run one piece in place of a worker. One lambda may
 * wrap many actions, so the caller first sees a worker find this loop's indexes cheap too.
 */
final class CallerHelp {
    /** A pace of 4 µs an index, which no call to a server comes near. */
    private static final int CHEAP_PACE = 50;

    /** How long the caller waits to see the pace. */
    private static final long FIRST_CHUNKS_NANOS = 60_000;

    private final Thread caller = Thread.currentThread();
    private final ParallelLoop loop;

    /** Made with the loop, so that it has the same context. */
    private final Job<?> piece;

    CallerHelp(ParallelLoop loop, Job<?> piece) {
        this.loop = loop;
        this.piece = piece;
    }

    /** It must not get round a key, a group, a timeout, a scope, or a maximum that the user has set. */
    static boolean isAllowed(View view) {
        return Worker.current() == null
                && Permit.current() == null
                && view.key == null
                && view.group() == null
                && view.options.fitPlainJobButForName()
                && !view.context.settings().config.maxThreadsChosen();
    }

    boolean mayStillCome() {
        return piece.isUnstarted();
    }

    /** For any thread that is about to wait for the loop's job with no time limit. */
    void offer(Job<?> root, Chunks chunks) {
        if (Thread.currentThread() != caller || !mayStillCome() || !isFree(root) || !awaitCheapPace(root, chunks)) {
            return;
        }
        RunState pool = root.origin.context.runState;
        if (loop.hasRoomForAPiece() && isFree(root) && pool.holdIfRunning()) {
            try {
                piece.origin.counters.acceptedUnqueued.increment();
                piece.run(null);
            } finally {
                pool.release();
            }
        }
        FutureWait.spin(root, ParallelLoop.WAKE_UP_NANOS); // The last chunks are shorter than that.
    }

    /** Whatever watches the future, such as orTimeout, may complete it early, and the caller must then be free. */
    private boolean isFree(Job<?> root) {
        return !caller.isInterrupted() && !root.isWatched() && !root.origin.context.runState.isHalted();
    }

    private static boolean awaitCheapPace(Job<?> root, Chunks chunks) {
        long began = System.nanoTime();
        while (chunks.lastPace() < CHEAP_PACE && !root.isDone() && System.nanoTime() - began < FIRST_CHUNKS_NANOS) {
            Thread.onSpinWait();
        }
        return chunks.lastPace() >= CHEAP_PACE;
    }
}
