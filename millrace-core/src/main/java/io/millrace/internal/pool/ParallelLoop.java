package io.millrace.internal.pool;

import io.millrace.TaskFuture;
import io.millrace.TaskRejectedException;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.group.Group;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.Worker;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One {@code forEach}. A piece forks off upper halves of its range until one chunk is left, runs that, and joins its
 * forks; so the first piece's job is the future of the whole loop, and all but the running chunks can be stolen.
 *
 * <p>The size of a chunk adapts: it starts at one index, and follows the time that chunks take.
 */
final class ParallelLoop {
    /** Short enough to balance and to stop promptly, long enough for a fork to cost next to nothing. */
    private static final long CHUNK_NANOS = 200_000;

    /** A chunk is at most this fraction of a core's share, in case the cost of an index rises sharply. */
    private static final int MIN_CHUNKS_PER_CORE = 8;

    /** A worker with nothing left to steal from it halves its chunk, down to this, so that all end together. */
    private static final long LAST_CHUNK_NANOS = 5_000;

    private static final int UNMEASURED = 0;

    /**
     * Cheap indexes may be followed by some that block, so a chunk looks at the clock as it goes, and is cut short. This
     * many looks in a whole loop cost next to nothing. A long loop takes more, one for each hundredth of a chunk's time.
     */
    private static final int LOOKS_PER_LOOP = 256;

    private static final int LOOKS_PER_CHUNK = 100;

    /** Virtual threads are chosen for work that blocks. */
    private static final int MAX_VIRTUAL_STEP = 4;

    private final Engine engine;
    private final View forPieces;
    private final IntConsumer action;
    private final Object userTask;
    private final long maxChunk;
    private final int maxStep;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    /** By first index, which no two pieces share. */
    private final Map<Integer, Piece> running = new ConcurrentHashMap<>();

    /** The forks of pieces that have made way for other tasks of their group. The first piece joins them. */
    private final Queue<Piece> orphans = new ConcurrentLinkedQueue<>();

    /** The chunk that any piece last measured. It needs no ordering, since any value will do. */
    private int lastChunk = UNMEASURED;

    private final Piece first;
    private final Job<?> root;

    /** @param attempt the running job of a {@link RetriedLoop}, or null for a loop that needs a job of its own */
    ParallelLoop(View view, @Nullable Job<?> attempt, int from, int to, IntConsumer action, Object userTask) {
        this.engine = view.engine;
        this.forPieces = view.forPieces();
        this.action = action;
        this.userTask = userTask;
        this.maxChunk = Math.max(1, ((long) to - from) / ((long) MIN_CHUNKS_PER_CORE * engine.context.cores));
        this.maxStep =
                (int) Math.min(((long) to - from) / LOOKS_PER_LOOP, isVirtual() ? MAX_VIRTUAL_STEP : Long.MAX_VALUE);
        this.first = new Piece(view.forForks(), attempt, from, to, UNMEASURED);
        this.root = first.job;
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

    void runHere() {
        first.call();
    }

    void interruptPieces() {
        running.values().stream().filter(piece -> piece != first).forEach(piece -> piece.job.cancel(true));
    }

    private boolean isStopped() {
        if (engine.runState.isInterrupting()) {
            root.cancel(false);
        }
        return root.isDone() || failure.get() != null;
    }

    private boolean isVirtual() {
        Group group = forPieces.group();
        return group != null && group.virtual;
    }

    private void run(int from, int to) {
        for (int index = from; index < to; index++) {
            action.accept(index);
        }
    }

    /** Returns the first index that it has not run. */
    private int runUntilSlow(int from, int to, int step, long began) {
        int next = from;
        do {
            int count = Math.min(to - next, Math.max(1, step));
            run(next, next + count);
            next += count;
        } while (next < to && System.nanoTime() - began < 2 * CHUNK_NANOS);
        return next;
    }

    private final class Piece implements Callable<@Nullable Void>, Tasks.Wrapper {
        final Job<?> job;
        private final CompletableFuture<@Nullable Void> returned = new CompletableFuture<>();
        private final int from;
        private int end;

        /** How many indexes fill a chunk's time. Passed to and from its forks with no ordering: any value will do. */
        private int chunk;

        Piece(View view, @Nullable Job<?> existing, int from, int end, int chunk) {
            this.from = from;
            this.end = end;
            this.chunk = chunk;
            this.job = existing != null ? existing : view.newJob(this);
        }

        @Override
        public @Nullable Void call() {
            ArrayDeque<Piece> forks = new ArrayDeque<>(4);
            try {
                running.put(from, this);
                work(forks);
            } catch (Throwable thrown) {
                failure.compareAndSet(null, thrown);
            } finally {
                joinAll(forks);
                running.remove(from);
                returned.complete(null);
            }
            Throwable thrown = failure.get();
            if (job == root && thrown != null) {
                throw Tasks.rethrow(thrown);
            }
            return null;
        }

        private void work(ArrayDeque<Piece> forks) {
            Worker worker = engine.context.settings().maxThreads > 1 ? Worker.current(engine.context) : null;
            boolean splits = worker != null || isVirtual();
            // A fork on a virtual thread starts at once, and would split down to single indexes like its parent.
            chunk = chunk == UNMEASURED ? lastChunk : chunk;
            for (int next = from; next < end && !isStopped(); ) {
                long size = Math.max(1, Math.min(chunk, maxChunk));
                if (worker != null && worker.deque.isEmpty()) {
                    size = Math.min(
                            size, Math.max(((long) end - next + 1) / 2, chunk / (CHUNK_NANOS / LAST_CHUNK_NANOS)));
                }
                while (splits && (long) end - next > size) {
                    splits = forkUpperHalf(next, next == from ? UNMEASURED : chunk, forks);
                }
                int stop = (int) Math.min(end, next + size);
                long began = System.nanoTime();
                stop = runUntilSlow(next, stop, Math.min(maxStep, chunk / LOOKS_PER_CHUNK), began);
                long ideal = (stop - next) * CHUNK_NANOS / Math.max(1, System.nanoTime() - began);
                long grown = Math.min(Integer.MAX_VALUE, Math.max(chunk, 16L * (stop - next)));
                chunk = (int) Math.max(1, Math.min(ideal, grown));
                lastChunk = chunk;
                next = stop;
            }
        }

        private boolean forkUpperHalf(int next, int itsChunk, ArrayDeque<Piece> forks) {
            if (!engine.runState.accepts(true)) {
                return false;
            }
            int middle = (int) (((long) next + end) >> 1);
            Piece fork = new Piece(forPieces, null, middle, end, itsChunk);
            try {
                forPieces.admit(fork.job);
            } catch (TaskRejectedException refusal) {
                return false; // This piece does it all.
            }
            forks.push(fork);
            end = middle;
            return true;
        }

        /** A piece that joined all its forks would keep its group's permit for as long as they take. */
        private void joinAll(ArrayDeque<Piece> forks) {
            Group group = this == first ? null : forPieces.group();
            for (Piece fork : forks) {
                if (group != null && group.hasOthersWaiting(forPieces.level.priority, forPieces.tenant)) {
                    orphans.add(fork);
                } else {
                    join(fork);
                }
            }
            while (this == first && !orphans.isEmpty()) {
                join(orphans.remove());
            }
        }

        private void join(Piece fork) {
            if (fork.job.isUnstarted()) {
                fork.chunk = chunk;
            }
            try {
                fork.job.join();
                chunk = fork.chunk;
            } catch (CancellationException stopped) {
                root.cancel(false);
                // One that is not yet listed will see that the loop has stopped, and call nothing.
                if (running.containsKey(fork.from)) {
                    fork.returned.join();
                }
            } catch (Throwable thrown) {
                failure.compareAndSet(null, thrown.getCause() != null ? thrown.getCause() : thrown);
            }
        }

        @Override
        public void interruptParts() {
            if (job == root) {
                interruptPieces();
            }
        }

        @Override
        public Object userTask() {
            return userTask;
        }

        @Override
        public Runnable handBack() {
            return () -> run(from, end);
        }
    }
}
