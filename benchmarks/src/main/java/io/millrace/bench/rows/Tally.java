package io.millrace.bench.rows;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells one waiter when a round's tasks have all run, with no shared write for each task.
 *
 * <p>Each thread counts in a cache line of its own. A few tasks, likely to be among the last, are markers, and the
 * waiter sleeps until those have run. Then it adds up the counts until they are complete, so the order in which a
 * pool runs tasks changes how long the waiter polls, never whether it waits for them all.
 */
final class Tally {
    private static final VarHandle COUNT = MethodHandles.arrayElementVarHandle(long[].class);
    private static final int MIDDLE = 16;
    private static final int YIELDS_BEFORE_SLEEPING = 32;

    private final Duration patience;
    private final List<long[]> cells = new CopyOnWriteArrayList<>();

    // Read without the lock: a thread looks only for its own cell, and takes the lock when it sees none.
    private long[][] cellByThreadId = new long[0][];

    private volatile CountDownLatch markers = new CountDownLatch(0);
    private long expected;

    Tally() {
        this(Waits.PATIENCE);
    }

    Tally(Duration patience) {
        this.patience = patience;
    }

    /** Begins a round of {@code tasks} tasks, of which {@code markerCount} are markers. */
    void expect(long tasks, int markerCount) {
        expected += tasks;
        markers = new CountDownLatch(markerCount);
    }

    void count() {
        int id = (int) Thread.currentThread().getId();
        long[][] known = cellByThreadId;
        long[] cell = id < known.length ? known[id] : null;
        if (cell == null) {
            cell = register(id);
        }
        COUNT.setOpaque(cell, MIDDLE, cell[MIDDLE] + 1);
    }

    void countMarker() {
        count();
        markers.countDown();
    }

    void await() throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        boolean marked = markers.await(patience.toNanos(), TimeUnit.NANOSECONDS);
        for (int polls = 0; sum() < expected && System.nanoTime() - deadline < 0; polls++) {
            if (polls < YIELDS_BEFORE_SLEEPING) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(20_000);
            }
        }
        if (!marked || sum() != expected) {
            throw new IllegalStateException(sum() + " tasks ran, not " + expected);
        }
    }

    /** The number of threads that have run a task. */
    int threads() {
        return cells.size();
    }

    private long sum() {
        long sum = 0;
        for (int i = 0; i < cells.size(); i++) {
            sum += (long) COUNT.getAcquire(cells.get(i), MIDDLE);
        }
        return sum;
    }

    private synchronized long[] register(int id) {
        if (id >= cellByThreadId.length) {
            cellByThreadId = Arrays.copyOf(cellByThreadId, 2 * id + 1);
        }
        if (cellByThreadId[id] == null) {
            cellByThreadId[id] = new long[2 * MIDDLE + 1];
            cells.add(cellByThreadId[id]);
        }
        return cellByThreadId[id];
    }
}
