package io.millrace.bench.rows;

import com.google.common.util.concurrent.MoreExecutors;
import io.millrace.TaskPool;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Bursts of empty tasks dealt out over keys. Both sides look the key up for each task, as a service would. */
final class Keyed extends PoolWorkload<ExecutorService> {
    private static final int MARKERS = 8;

    private final Burst burst = new Burst(0);
    private final Function<Object, Executor> executorOfKey;
    private final List<Integer> keys;
    private final int tasks;

    Keyed(ExecutorService pool, int keyCount, int tasks) {
        super(pool);
        this.keys = IntStream.range(0, keyCount).boxed().toList();
        this.tasks = tasks;
        if (pool instanceof TaskPool millrace) {
            executorOfKey = millrace::withKey;
        } else {
            Map<Object, Executor> executors = new ConcurrentHashMap<>();
            Function<Object, Executor> create = key -> MoreExecutors.newSequentialExecutor(pool);
            executorOfKey = key -> executors.computeIfAbsent(key, create);
        }
    }

    @Override
    public void round(int caller) throws InterruptedException {
        burst.tally.expect(tasks, MARKERS);
        for (int i = 0; i < tasks; i++) {
            executorOfKey.apply(keys.get(i % keys.size())).execute(i < tasks - MARKERS ? burst.task : burst.marker);
        }
        burst.tally.await();
    }
}
