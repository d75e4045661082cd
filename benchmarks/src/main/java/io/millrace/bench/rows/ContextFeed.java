package io.millrace.bench.rows;

import io.millrace.ContextPropagator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Bursts of empty tasks that carry a thread-local from their submitter. A peer has each task wrapped for it. */
final class ContextFeed extends PoolWorkload<ExecutorService> {
    private static final ThreadLocal<@Nullable String> REQUEST = new ThreadLocal<>();
    private static final ContextPropagator PROPAGATOR = ContextPropagator.of(REQUEST::get, REQUEST::set);

    private final Burst burst = new Burst(0);
    private final Executor executor;
    private final int tasks;

    ContextFeed(Contender contender, int tasks) {
        super(
                contender.isMillrace()
                        ? Pools.millrace(contender).propagate(PROPAGATOR).build()
                        : Pools.start(contender));
        this.executor = contender.isMillrace() ? pool : task -> pool.execute(PROPAGATOR.wrap(task));
        this.tasks = tasks;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        REQUEST.set("request");
        try {
            burst.send(executor, tasks - 1);
            CompletableFuture<@Nullable String> seen = CompletableFuture.supplyAsync(REQUEST::get, executor);
            burst.tally.await();
            Waits.check("request".equals(seen.get()), "the context was not carried");
        } finally {
            REQUEST.remove();
        }
    }
}
