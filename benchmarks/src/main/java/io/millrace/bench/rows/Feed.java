package io.millrace.bench.rows;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Outside threads execute bursts of tasks, and each waits for its own burst. */
final class Feed extends PoolWorkload<ExecutorService> {
    private final List<Burst> bursts;
    private final Consumer<Burst> sender;

    private Feed(ExecutorService pool, int producers, double taskMicros, Consumer<Burst> sender) {
        super(pool);
        this.bursts =
                Stream.generate(() -> new Burst(taskMicros)).limit(producers).toList();
        this.sender = sender;
    }

    static Feed of(ExecutorService pool, int producers, int tasks, double taskMicros) {
        return new Feed(pool, producers, taskMicros, burst -> burst.send(pool, tasks));
    }

    static Feed ofFreshTasks(ExecutorService pool, int tasks) {
        return new Feed(pool, 1, 0, burst -> burst.sendFresh(pool, tasks));
    }

    /** A task of the pool sends the burst. */
    static Feed fromInside(ExecutorService pool, int tasks) {
        return new Feed(pool, 1, 0, burst -> Waits.runAll(pool, 1, () -> burst.send(pool, tasks)));
    }

    /** Holds every worker while the burst is sent, so that all of it is in the queue at once. */
    static Feed ofBacklog(ExecutorService pool, int tasks) {
        return new Feed(pool, 1, 0, burst -> {
            CountDownLatch held = new CountDownLatch(Pools.CORES);
            CountDownLatch release = new CountDownLatch(1);
            for (int worker = 0; worker < Pools.CORES; worker++) {
                pool.execute(() -> {
                    held.countDown();
                    Waits.await(release);
                });
            }
            Waits.await(held);
            burst.send(pool, tasks);
            release.countDown();
        });
    }

    @Override
    public void round(int caller) throws InterruptedException {
        Burst burst = bursts.get(caller);
        sender.accept(burst);
        burst.tally.await();
    }
}
