package io.millrace.bench.rows;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.millrace.TaskPool;
import io.millrace.micrometer.TaskPoolMetrics;
import io.millrace.monitor.Monitor;
import io.millrace.monitor.TaskPoolMXBean;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** A pool with the monitor and Micrometer on, and a thread that reads them each second until the pool terminates. */
final class Monitored {
    private static final int BURST = 5_000;

    private Monitored() {}

    static TaskPool watch(TaskPool pool) {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new TaskPoolMetrics(pool).bindTo(registry);
        TaskPoolMXBean bean = Monitor.of(pool).orElseThrow();
        Thread scraper = new Thread(
                () -> Waits.uninterrupted(() -> {
                    while (!pool.awaitTermination(1, TimeUnit.SECONDS)) {
                        scrape(registry, bean);
                    }
                }),
                "scraper");
        scraper.setDaemon(true);
        scraper.start();
        return pool;
    }

    private static void scrape(PrometheusMeterRegistry registry, TaskPoolMXBean bean) {
        registry.scrape();
        bean.getStats();
        bean.getLatencyByPriority();
    }

    /** Kilobytes by which the live heap grows over the tasks and refusals, after a tenth as many to settle. */
    static double heapGrowth(Contender contender, int tasks, int refusals) throws InterruptedException {
        TaskPool pool = (TaskPool) Pools.start(contender);
        try {
            strain(pool, tasks / 10, refusals / 10);
            long before = Footprint.liveHeap();
            strain(pool, tasks, refusals);
            return Math.max(0, Footprint.liveHeap() - before) / 1024.0;
        } finally {
            Pools.stop(pool);
        }
    }

    private static void strain(TaskPool pool, int tasks, int refusals) throws InterruptedException {
        Burst burst = new Burst(0);
        for (int sent = 0; sent < tasks; sent += BURST) {
            burst.send(pool, BURST);
            burst.tally.await();
        }
        int capacity = pool.config().queueCapacity().orElseThrow();
        CountDownLatch release = new CountDownLatch(1);
        pool.reconfigure(b -> b.queueCapacity(0));
        for (int refused = 0; refused < refusals; ) {
            refused += pool.tryExecute(() -> Waits.await(release)) ? 0 : 1;
        }
        release.countDown();
        pool.reconfigure(b -> b.queueCapacity(capacity));
    }
}
