package io.millrace.internal.pool;

import io.millrace.Retry;
import io.millrace.TaskFuture;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.time.RetriedTask;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code forEach} with a {@link Retry}. Each attempt is a {@link ParallelLoop} over the indexes that have not yet
 * succeeded. It goes on past a failure that will be retried, and throws the first such at its end. So every index gets
 * its own attempts, and none that succeeded is repeated.
 */
final class RetriedLoop implements Callable<@Nullable Void>, Tasks.Wrapper {
    private final View view;
    private final Retry retry;
    private final int from;
    private final int to;
    private final IntConsumer action;
    private final Object userTask;
    private final Job<@Nullable Void> first;

    /** One bit for each index. */
    private final AtomicLongArray succeeded;

    private final AtomicReference<@Nullable Throwable> putOff = new AtomicReference<>();
    private volatile @Nullable ParallelLoop loop;
    private int attempt;

    private RetriedLoop(View view, Retry retry, int from, int to, IntConsumer action, Object userTask) {
        this.view = view;
        this.retry = retry;
        this.from = from;
        this.to = to;
        this.action = action;
        this.userTask = userTask;
        succeeded = new AtomicLongArray((int) (((long) to - from + Long.SIZE - 1) / Long.SIZE));
        first = view.newJob(this);
    }

    static TaskFuture<@Nullable Void> start(
            View view, Retry retry, int from, int to, IntConsumer action, Object userTask) {
        Job<@Nullable Void> first = new RetriedLoop(view, retry, from, to, action, userTask).first;
        view.admit(first);
        return first.future();
    }

    @Override
    public @Nullable Void call() {
        attempt++;
        putOff.set(null);
        ParallelLoop current =
                new ParallelLoop(view, ((RichJob<?>) first).currentAttempt(), from, to, this::tryIndex, userTask);
        loop = current;
        current.runHere();
        Throwable failure = putOff.get();
        if (failure != null) {
            throw Tasks.rethrow(failure);
        }
        return null;
    }

    private void tryIndex(int index) {
        if (hasSucceeded(index)) {
            return;
        }
        RetryBudget budget = view.retryBudget();
        if (attempt == 1) {
            budget.countFirstAttempt();
        }
        try {
            action.accept(index);
        } catch (Throwable failure) {
            if (attempt == retry.attempts()
                    || !RetriedTask.isRetried(retry, failure)
                    || (retry.hasBudget() && !budget.trySpend(view.alarms().now()))) {
                throw failure;
            }
            putOff.compareAndSet(null, failure);
            return;
        }
        succeeded.accumulateAndGet(wordOf(index), bitOf(index), (word, bit) -> word | bit);
    }

    private boolean hasSucceeded(int index) {
        return (succeeded.get(wordOf(index)) & bitOf(index)) != 0;
    }

    private int wordOf(int index) {
        return (int) (((long) index - from) / Long.SIZE);
    }

    private long bitOf(int index) {
        return 1L << (((long) index - from) % Long.SIZE);
    }

    @Override
    public void interruptParts() {
        ParallelLoop current = loop;
        if (current != null) {
            current.interruptPieces();
        }
    }

    @Override
    public Object userTask() {
        return userTask;
    }

    @Override
    public Runnable handBack() {
        return () ->
                IntStream.range(from, to).filter(index -> !hasSucceeded(index)).forEach(action);
    }
}
