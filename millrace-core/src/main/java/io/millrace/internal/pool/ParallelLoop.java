package io.millrace.internal.pool;

import io.millrace.TaskFuture;
import io.millrace.TaskRejectedException;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.group.Group;
import io.millrace.internal.loop.Chunks;
import io.millrace.internal.loop.LoopCost;
import io.millrace.internal.loop.Roster;
import io.millrace.internal.support.Outcome;
import io.millrace.internal.support.PoolCancellation;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.Worker;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One {@code forEach}. Its <em>pieces</em> are tasks that run its {@link Chunks}, for one slice of time each. They keep
 * spare pieces queued, so that any worker which comes free joins in, and the sizing sees a backlog if the action blocks. The
 * first piece joins all the others, so its job is the future of the whole loop.
 *
 * <p>A loop is <em>brief</em> if its {@link LoopCost} says that it will end within a slice. Waking threads is then much of
 * its time, so it has no spares, and it may get {@link CallerHelp}.
 */
final class ParallelLoop {
    /** After this a piece ends, so that a pause, a more urgent task or another tenant has its effect. */
    private static final long SLICE_NANOS = 2_000_000;

    private static final int SPARES_PER_PIECE = 8;

    /** With fewer indexes, a loop could be short and yet made of calls that do not belong on its caller's thread. */
    private static final int MIN_BRIEF_INDEXES = 1_024;

    /** The work that is worth waking one more thread for. */
    static final long WAKE_UP_NANOS = 20_000;

    private final Engine engine;
    private final View forPieces;
    private final Object userTask;
    private final long size;
    private final Chunks chunks;
    private final LoopCost cost;
    private final AtomicLong busyNanos = new AtomicLong();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    /** The first piece is listed only while it claims chunks. */
    private final Roster<Piece> pieces = new Roster<>();

    private final Piece first;
    private final Job<?> root;

    private final @Nullable CallerHelp callerHelp;

    /** Whether its group has a rate, which each index must then count against. */
    private final boolean onePerPiece;

    /** How many pieces a brief loop has; zero if it is not brief, or has turned out not to be. */
    private volatile int briefWidth;

    /** @param attempt the running job of a {@link RetriedLoop}, or null for a loop that needs a job of its own */
    ParallelLoop(View view, @Nullable Job<?> attempt, int from, int to, IntConsumer action, Object userTask) {
        this.engine = view.engine;
        this.forPieces = view.forPieces();
        this.userTask = userTask;
        size = (long) to - from;
        chunks = new Chunks(from, to, action, engine.context.cores, isVirtual());
        cost = new LoopCost(userTask);
        Group group = forPieces.group();
        onePerPiece = group != null && group.settings().config.rateStarts().isPresent();
        long nanos = size < MIN_BRIEF_INDEXES || onePerPiece ? LoopCost.UNKNOWN : cost.predictNanos(size);
        briefWidth = nanos >= SLICE_NANOS ? 0 : (int) Math.min(engine.context.cores, 1 + nanos / WAKE_UP_NANOS);
        callerHelp = briefWidth > 1 && CallerHelp.isAllowed(view)
                ? new CallerHelp(this, new Piece(forPieces, null).job)
                : null;
        first = new Piece(view.forForks(), attempt);
        root = first.job;
    }

    @SuppressWarnings("unchecked") // Its job was made for a piece.
    static TaskFuture<@Nullable Void> start(View view, int from, int to, IntConsumer action, Object userTask) {
        if (to < from) {
            throw new IllegalArgumentException(
                    "forEach to is " + to + ", but must not be less than from (" + from + ")");
        }
        if (view.options.retry != null) {
            return RetriedLoop.start(view, view.options.retry, from, to, action, userTask);
        }
        Job<?> root = new ParallelLoop(view, null, from, to, action, userTask).root;
        root.origin.admit(root);
        return (TaskFuture<@Nullable Void>) root;
    }

    /** For a thread that is about to wait for the job with no time limit: it works a while, if that is its brief loop. */
    static void helpIfBrief(Job<?> job) {
        if (job.work instanceof Piece piece) {
            ParallelLoop loop = piece.loop();
            if (loop.callerHelp != null) {
                loop.callerHelp.offer(loop.root, loop.chunks);
            }
        }
    }

    boolean hasRoomForAPiece() {
        return pieces.count() < briefWidth && hasWorkLeft();
    }

    void runHere() {
        first.call();
    }

    void interruptPieces() {
        pieces.running().stream().filter(piece -> piece != first).forEach(piece -> piece.job.cancel(true));
    }

    private boolean hasWorkLeft() {
        if (engine.runState.isInterrupting()) {
            root.cancel(false);
        }
        return chunks.unclaimedIndexes() > 0 && !isStopped();
    }

    private boolean isStopped() {
        return root.isDone() || failure.get() != null;
    }

    /** In one step, since a piece may give indexes back as it leaves, and the caller may claim them as it comes. */
    private boolean isOver() {
        synchronized (pieces) {
            return pieces.count() == 0 && (chunks.unclaimedIndexes() == 0 || isStopped());
        }
    }

    private boolean isVirtual() {
        Group group = forPieces.group();
        return group != null && group.virtual;
    }

    /** Whether the current thread is the pool's own, and forks would serve a purpose. */
    private boolean mayFork() {
        return isVirtual()
                || (Worker.current(engine.context) != null
                        && (engine.context.settings().maxThreads > 1 || onePerPiece));
    }

    private void runSlice(Piece piece) {
        long began = System.nanoTime();
        try {
            pieces.addRunning(piece);
            runChunks(began, mayFork());
        } catch (Throwable thrown) {
            failure.compareAndSet(null, thrown);
        } finally {
            busyNanos.addAndGet(System.nanoTime() - began);
            pieces.remove(piece);
        }
    }

    private void runChunks(long began, boolean forks) {
        int pace = onePerPiece ? 1 : chunks.lastPace();
        for (boolean isFirst = true; hasWorkLeft(); isFirst = false) {
            long elapsed = System.nanoTime() - began;
            boolean goesOn = isFirst || (elapsed < SLICE_NANOS && !onePerPiece);
            if (!goesOn) {
                briefWidth = 0;
            }
            // A worker that is woken while the caller still has its core is put on a busy one, and stays there.
            int expected = callerHelp != null && elapsed < WAKE_UP_NANOS && callerHelp.mayStillCome() ? 1 : 0;
            int own = goesOn ? 1 : 0;
            while (forks && wantsSpare(chunks.unclaimedChunks(pace) - own, expected) && fork() != null) {
                // The spares come first, since the chunk may block.
            }
            if (!goesOn) {
                return;
            }
            int measured = chunks.runNext(pace);
            pace = onePerPiece ? 1 : measured;
        }
    }

    /** @param expected the pieces that may be about to join without being forked */
    private boolean wantsSpare(long chunksLeft, int expected) {
        int width = briefWidth;
        int queued = pieces.countQueued();
        if (chunksLeft <= 0 || isStopped()) {
            return false;
        }
        if (width > 0) {
            return pieces.count() + expected < width;
        }
        // Spares count against the capacity for as long as the loop lasts, and must leave room for other tasks.
        return queued == 0
                || (queued < Math.min(chunksLeft, (long) SPARES_PER_PIECE * pieces.countRunning())
                        && forPieces.level.lane.size() < forPieces.level.capacity() / 4);
    }

    /** Null if the pool will take no more, in which case the pieces that it has do it all; or if the loop has now failed. */
    private @Nullable Piece fork() {
        if (!engine.runState.accepts(true)) {
            return null;
        }
        try {
            Piece fork = new Piece(forPieces, null);
            forPieces.admit(fork.job);
            pieces.addQueued(fork); // Only now, since the first piece must not run one that may yet be refused.
            return fork;
        } catch (TaskRejectedException refusal) {
            return null;
        } catch (Throwable thrown) {
            failure.compareAndSet(null, thrown);
            return null;
        }
    }

    /** The first piece goes on through its forks, so that it too is held up by a pause, and is seen to make progress. */
    private void joinAll() {
        while (true) {
            boolean needsSpare = pieces.countQueued() == 0 && hasWorkLeft();
            Piece next = !needsSpare ? pieces.oldest() : mayFork() ? fork() : null;
            if (next != null) {
                join(next);
            } else if (needsSpare) {
                runSlice(first);
            } else if (isOver()) {
                return;
            }
        }
    }

    private void join(Piece fork) {
        try {
            // A spare that is no longer needed would wait for a start of its group's rate, and use it up.
            if (!onePerPiece
                    || hasWorkLeft()
                    || !fork.job.endIfUnstarted(Outcome.CANCELLED, new PoolCancellation("Its loop has ended"))) {
                fork.job.join();
            }
        } catch (CancellationException stopped) {
            root.cancel(false);
            // One that is not yet listed will see that the loop has stopped, and call nothing.
            if (pieces.isRunning(fork)) {
                fork.returned.join();
            }
        } catch (Throwable thrown) {
            failure.compareAndSet(null, thrown.getCause() != null ? thrown.getCause() : thrown);
        } finally {
            pieces.remove(fork);
        }
    }

    private final class Piece extends Roster.Entry<Piece> implements Callable<@Nullable Void>, Tasks.Wrapper {
        final Job<?> job;
        private final CompletableFuture<@Nullable Void> returned = new CompletableFuture<>();

        Piece(View view, @Nullable Job<?> existing) {
            this.job = existing != null ? existing : view.newJob(this);
        }

        ParallelLoop loop() {
            return ParallelLoop.this;
        }

        @Override
        public @Nullable Void call() {
            try {
                runSlice(this);
            } finally {
                returned.complete(null);
            }
            if (this == first) {
                joinAll();
                cost.record(size - chunks.unclaimedIndexes(), busyNanos.get());
                Throwable thrown = failure.get();
                if (thrown != null) {
                    throw Tasks.rethrow(thrown);
                }
            }
            return null;
        }

        @Override
        public void interruptParts() {
            if (this == first) {
                interruptPieces();
            }
        }

        @Override
        public Object userTask() {
            return userTask;
        }

        /** Any of a loop's pieces does all that is left of it. */
        @Override
        public Runnable handBack() {
            return chunks::runAll;
        }
    }
}
