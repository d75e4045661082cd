package io.millrace.bench.rows;

import io.millrace.Submitter;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Submits callables with a time limit that they meet, then gets each result. A peer uses {@code orTimeout}. */
final class Deadlines extends PoolWorkload<ExecutorService> {
    private static final Duration LIMIT = Duration.ofSeconds(10);

    private final Supplier<Future<Integer>> submit;
    private final int tasks;

    Deadlines(ExecutorService pool, int tasks) {
        super(pool);
        this.tasks = tasks;
        if (pool instanceof TaskPool millrace) {
            Submitter limited = millrace.withRunTimeout(LIMIT);
            submit = () -> limited.submit(() -> 1);
        } else {
            submit = () -> CompletableFuture.supplyAsync(() -> 1, pool).orTimeout(LIMIT.toSeconds(), TimeUnit.SECONDS);
        }
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        Waits.check(Futures.sum(tasks, index -> submit.get()) == tasks, "wrong results");
    }
}
