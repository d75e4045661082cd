package io.millrace.bench.rows;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Submits one task at a time and waits for it, and insists that another thread runs it. */
final class RoundTrip extends PoolWorkload<ExecutorService> {
    private static final Callable<Thread> RUNNER = Thread::currentThread;

    private final int trips;

    RoundTrip(ExecutorService pool, int trips) {
        super(pool);
        this.trips = trips;
    }

    /** Like {@code submit}, except that a {@link ForkJoinPool} cannot run the task on the thread that waits. */
    static <T> Future<T> handOver(ExecutorService pool, Callable<T> task) {
        if (!(pool instanceof ForkJoinPool)) {
            return pool.submit(task);
        }
        FutureTask<T> future = new FutureTask<>(task);
        pool.execute(future);
        return future;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        for (int trip = 0; trip < trips; trip++) {
            Waits.check(!handOver(pool, RUNNER).get().equals(Thread.currentThread()), "the caller ran the task");
        }
    }
}
