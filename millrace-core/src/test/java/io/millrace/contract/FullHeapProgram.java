package io.millrace.contract;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Has a worker queue tasks, fills the heap, and exits with 0 if the tasks then run. */
final class FullHeapProgram {
    private static final int TASKS = 2000;

    private static Object[] ballast;

    private FullHeapProgram() {}

    public static void main(String[] args) {
        TaskPool pool = TaskPool.builder("full-heap").threads(2).build();
        Submitter submitter = pool.withPriority(Priority.valueOf(args[0]));
        // The first round loads and links the code, which takes memory.
        boolean drained = drains(pool, submitter, false) && drains(pool, submitter, true);
        Runtime.getRuntime().halt(drained ? 0 : 1);
    }

    private static boolean drains(TaskPool pool, Submitter submitter, boolean withFullHeap) {
        AtomicInteger left = new AtomicInteger(TASKS);
        Semaphore go = new Semaphore(0);
        pool.execute(go::acquireUninterruptibly);
        awaitWaiters(go, 1);
        pool.execute(() -> {
            for (int i = 0; i < TASKS; i++) {
                submitter.execute(left::decrementAndGet);
            }
            go.acquireUninterruptibly();
        });
        awaitWaiters(go, 2);
        if (withFullHeap) {
            fillHeap();
        }
        go.release(2);
        for (int round = 0; round < 5000 && left.get() > 0; round++) {
            LockSupport.parkNanos(1_000_000);
        }
        boolean drained = left.get() == 0;
        ballast = null;
        return drained;
    }

    private static void awaitWaiters(Semaphore semaphore, int count) {
        do {
            LockSupport.parkNanos(1_000_000);
        } while (semaphore.getQueueLength() < count);
    }

    private static void fillHeap() {
        for (int length = 1 << 16; length > 0; ) {
            try {
                Object[] next = new Object[length];
                next[0] = ballast;
                ballast = next;
            } catch (OutOfMemoryError full) {
                length /= 4;
            }
        }
    }
}
