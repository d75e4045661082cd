package io.millrace.internal.engine;

import io.millrace.TaskFuture;
import io.millrace.TaskRejectedException;
import java.util.ArrayDeque;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One {@code forEach}. A piece works through its range in chunks, and between chunks forks off the upper half of what
 * is left if its last fork has been taken; so the range is split only as often as other workers come for it. Each piece
 * joins its own forks, which makes the first piece's job the future of the whole loop.
 */
final class Loop {
    /** Chunks grow until one takes this long: short enough to balance and stop promptly, long enough to cost little. */
    private static final long CHUNK_NANOS = 10_000;

    private static final int MAX_CHUNK = 1 << 14;

    /** A chunk is at most this fraction of a piece, in case the cost of an index rises sharply. */
    private static final int MIN_CHUNKS = 32;

    private final Engine engine;
    private final View forPieces;
    private final IntConsumer action;
    private final Object userTask;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final Job<@Nullable Void> whole;

    private Loop(View view, int from, int to, IntConsumer action, Object userTask) {
        this.engine = view.engine;
        this.forPieces = view.forStages().forForks();
        this.action = action;
        this.userTask = userTask;
        this.whole = view.forForks().newJob(new Piece(from, to, true));
    }

    static TaskFuture<@Nullable Void> start(View view, int from, int to, IntConsumer action, Object userTask) {
        if (to < from) {
            throw new IllegalArgumentException(
                    "forEach to is " + to + ", but must not be less than from (" + from + ")");
        }
        Job<@Nullable Void> whole = new Loop(view, from, to, action, userTask).whole;
        view.engine.admission.submit(whole.view, whole);
        return whole;
    }

    private boolean isStopped() {
        if (engine.queues.has(RunQueues.INTERRUPTING)) {
            whole.cancel(false);
        }
        return whole.isDone() || failure.get() != null;
    }

    private void run(int from, int to) {
        for (int index = from; index < to; index++) {
            action.accept(index);
        }
    }

    private final class Piece implements Callable<@Nullable Void>, Tasks.Wrapper {
        private final int from;
        private final boolean first;
        private int end;

        Piece(int from, int end, boolean first) {
            this.from = from;
            this.end = end;
            this.first = first;
        }

        @Override
        public @Nullable Void call() {
            ArrayDeque<Job<?>> forks = new ArrayDeque<>();
            try {
                work(forks);
            } catch (Throwable thrown) {
                failure.compareAndSet(null, thrown);
            }
            forks.forEach(this::join);
            Throwable thrown = failure.get();
            if (first && thrown != null) {
                throw Tasks.rethrow(thrown);
            }
            return null;
        }

        private void work(ArrayDeque<Job<?>> forks) {
            boolean splits = engine.limits.maxThreads > 1 && Worker.current(engine) != null;
            int chunk = 1;
            long lastTime = System.nanoTime();
            for (int next = from; next < end && !isStopped(); ) {
                Job<?> lastFork = forks.peek();
                if (splits && (long) end - next > 1 && (lastFork == null || !lastFork.isUnstarted())) {
                    splits = forkUpperHalf(next, forks);
                }
                int stop = (int) Math.min(end, (long) next + chunk);
                run(next, stop);
                next = stop;
                long now = System.nanoTime();
                long most = Math.min(MAX_CHUNK, Math.max(16, ((long) end - from) / MIN_CHUNKS));
                chunk = now - lastTime < CHUNK_NANOS ? (int) Math.min(most, 4L * chunk) : Math.max(1, chunk / 2);
                lastTime = now;
            }
        }

        private boolean forkUpperHalf(int next, ArrayDeque<Job<?>> forks) {
            if (!engine.lifecycle.accepts(true)) {
                return false;
            }
            int middle = (int) (((long) next + end + 1) >> 1);
            Job<?> fork = forPieces.newJob(new Piece(middle, end, false));
            try {
                engine.admission.submit(forPieces, fork);
            } catch (TaskRejectedException refusal) {
                return false; // This piece does it all.
            }
            forks.push(fork);
            end = middle;
            return true;
        }

        private void join(Job<?> fork) {
            try {
                fork.join();
            } catch (CancellationException stopped) {
                whole.cancel(false);
            } catch (Throwable thrown) {
                failure.compareAndSet(null, thrown.getCause() != null ? thrown.getCause() : thrown);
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
