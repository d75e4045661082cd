package io.millrace.contract;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Queues tasks, fills the heap, and exits with 0 if the tasks then run. */
final class FullHeapProgram {
    /** In place of a priority: the tasks come from outside, and are the first with a name. */
    static final String NAMED = "named";

    private static final int TASKS = 2000;

    private static Object[] ballast;

    private FullHeapProgram() {}

    public static void main(String[] args) {
        TaskPool pool = TaskPool.builder("full-heap").threads(2).build();
        boolean named = args[0].equals(NAMED);
        Submitter submitter = named ? pool : pool.withPriority(Priority.valueOf(args[0]));
        // The first round loads and links the code, which takes memory.
        boolean drained = drains(pool, submitter, named, false)
                && drains(pool, named ? pool.withName("late") : submitter, named, true);
        Runtime.getRuntime().halt(drained ? 0 : 1);
    }

    private static boolean drains(TaskPool pool, Submitter submitter, boolean fromOutside, boolean withFullHeap) {
        AtomicInteger left = new AtomicInteger(TASKS);
        Semaphore go = new Semaphore(0);
        pool.execute(go::acquireUninterruptibly);
        awaitWaiters(go, 1);
        Runnable queueAll = () -> {
            for (int i = 0; i < TASKS; i++) {
                submitter.execute(left::decrementAndGet);
            }
        };
        pool.execute(() -> {
            if (!fromOutside) {
                queueAll.run();
            }
            go.acquireUninterruptibly();
        });
        awaitWaiters(go, 2);
        if (fromOutside) {
            queueAll.run();
        }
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
