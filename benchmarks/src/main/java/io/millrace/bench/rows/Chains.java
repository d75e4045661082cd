package io.millrace.bench.rows;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;

/** Chains of plain {@link CompletableFuture}s, in which each stage is a task. */
final class Chains extends PoolWorkload<ExecutorService> {
    private final int chains;
    private final int stages;

    Chains(ExecutorService pool, int chains, int stages) {
        super(pool);
        this.chains = chains;
        this.stages = stages;
    }

    @Override
    public void round(int caller) throws InterruptedException, ExecutionException {
        List<CompletableFuture<Integer>> ends = new ArrayList<>(chains);
        for (int chain = 0; chain < chains; chain++) {
            CompletableFuture<Integer> end = CompletableFuture.supplyAsync(() -> 1, pool);
            for (int stage = 1; stage < stages; stage++) {
                end = end.thenApplyAsync(count -> count + 1, pool);
            }
            ends.add(end);
        }
        for (CompletableFuture<Integer> end : ends) {
            Waits.check(end.get() == stages, "a stage was skipped");
        }
    }
}
