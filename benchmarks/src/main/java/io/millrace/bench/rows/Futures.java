package io.millrace.bench.rows;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.IntFunction;

/** Submits callables, then gets each result. */
final class Futures extends PoolWorkload<ExecutorService> {
    private static final Callable<Integer> ONE = () -> 1;

    private final int tasks;

    Futures(ExecutorService pool, int tasks) {
        super(pool);
        this.tasks = tasks;
    }

    /** What a round allocates for itself, with compressed references. */
    static int ownBytesATask() {
        return Integer.BYTES;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        Waits.check(sum(tasks, index -> pool.submit(ONE)) == tasks, "wrong results");
    }

    /** Submits them all, then adds up their results. */
    static int sum(int tasks, IntFunction<Future<Integer>> submit) throws InterruptedException, ExecutionException {
        // A new array each round: stores into an old one would add the collector's slow barrier to every task.
        Future<?>[] futures = new Future<?>[tasks];
        for (int i = 0; i < tasks; i++) {
            futures[i] = submit.apply(i);
        }
        int sum = 0;
        for (Future<?> future : futures) {
            sum += (Integer) future.get();
        }
        return sum;
    }
}
