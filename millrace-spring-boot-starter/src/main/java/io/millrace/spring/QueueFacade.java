package io.millrace.spring;

import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.util.AbstractQueue;
import java.util.Collection;
import java.util.Iterator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The queue of a {@link PoolFacade}. It can be measured, and added to, as rejection handlers that wait for room do. A
 * pool does not give out its waiting tasks, so whatever needs them throws.
 */
final class QueueFacade extends AbstractQueue<Runnable> implements BlockingQueue<Runnable> {
    private final TaskPool pool;
    private final Dispatcher dispatcher;

    QueueFacade(TaskPool pool, Dispatcher dispatcher) {
        this.pool = pool;
        this.dispatcher = dispatcher;
    }

    @Override
    public int size() {
        // Groups have queues of their own.
        PoolStats stats = pool.stats();
        long inGroups =
                stats.groups().values().stream().mapToLong(PoolStats::queued).sum();
        return (int) Math.min(Integer.MAX_VALUE, Math.max(0, stats.queued() - inGroups));
    }

    @Override
    public int remainingCapacity() {
        return Math.max(0, pool.config().queueCapacity().orElse(Integer.MAX_VALUE) - size());
    }

    @Override
    public boolean offer(Runnable task) {
        return dispatcher.tryExecute(task);
    }

    @Override
    public void put(Runnable task) throws InterruptedException {
        offer(task, Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    }

    /** Polls, because a pool waits for room only under its own policy, which here is the caller. */
    @Override
    public boolean offer(Runnable task, long timeout, TimeUnit unit) throws InterruptedException {
        long began = System.nanoTime();
        while (!(mayHaveRoom() && offer(task))) {
            if (System.nanoTime() - began >= unit.toNanos(timeout)) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }

    /** Each attempt that fails counts as a refusal. */
    private boolean mayHaveRoom() {
        return remainingCapacity() > 0
                || pool.stats().busyThreads() < pool.config().maxConcurrency();
    }

    @Override
    public Iterator<Runnable> iterator() {
        throw hidden();
    }

    @Override
    public @Nullable Runnable peek() {
        throw hidden();
    }

    @Override
    public @Nullable Runnable poll() {
        throw hidden();
    }

    @Override
    public @Nullable Runnable poll(long timeout, TimeUnit unit) {
        throw hidden();
    }

    @Override
    public Runnable take() {
        throw hidden();
    }

    @Override
    public int drainTo(Collection<? super Runnable> sink) {
        throw hidden();
    }

    @Override
    public int drainTo(Collection<? super Runnable> sink, int most) {
        throw hidden();
    }

    @Override
    public String toString() {
        return size() + " waiting tasks";
    }

    private UnsupportedOperationException hidden() {
        return new UnsupportedOperationException(
                "Millrace pool " + pool.config().name() + " does not give out its waiting tasks");
    }
}
