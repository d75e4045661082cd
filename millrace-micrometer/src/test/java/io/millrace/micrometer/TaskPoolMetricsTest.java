package io.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.ExecutorServiceMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TaskPoolMetricsTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final TaskPool pool = TaskPool.builder("orders")
            .threads(1)
            .queueCapacity(2)
            .onFailure(expected -> {})
            .build();

    @AfterEach
    void stop() {
        pool.shutdownNow();
    }

    private double value(String name, String... tags) {
        return registry.get(name).tags(tags).meter().measure().iterator().next().getValue();
    }

    private static List<String> standardMetersOf(MeterRegistry in, String name) {
        return in.getMeters().stream()
                .map(Meter::getId)
                .filter(id -> id.getName().startsWith("executor") && name.equals(id.getTag("name")))
                .map(id -> id.getName() + " " + id.getType() + " " + id.getBaseUnit() + " "
                        + id.getTags().size())
                .toList();
    }

    @Test
    void itHasEveryMeterOfAJdkPoolAndSharesAPrometheusRegistryWithOne() {
        PrometheusMeterRegistry prometheus =
                new PrometheusMeterRegistry(PrometheusConfig.DEFAULT).throwExceptionOnRegistrationFailure();
        ExecutorService jdk = Executors.newFixedThreadPool(1);
        ExecutorServiceMetrics.monitor(prometheus, jdk, "jdk");
        new TaskPoolMetrics(pool).bindTo(prometheus);
        assertThat(standardMetersOf(prometheus, "jdk")).hasSizeGreaterThanOrEqualTo(9);
        assertThat(standardMetersOf(prometheus, "orders")).containsAll(standardMetersOf(prometheus, "jdk"));
        assertThat(prometheus.scrape())
                .contains(
                        "executor_pool_max_threads{name=\"orders\"} 1.0",
                        "executor_pool_max_threads{name=\"jdk\"} 1.0",
                        "executor_steals_total{name=\"orders\"}",
                        "executor_idle_seconds_count{name=\"orders\"}");
        jdk.shutdown();
    }

    @Test
    void theMetersFollowThePoolAlthoughNobodyHoldsTheBinder() throws Exception {
        new TaskPoolMetrics(pool).bindTo(registry);
        System.gc();
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        pool.submit(() -> {
            started.countDown();
            return release.await(1, TimeUnit.HOURS);
        });
        started.await();
        pool.withPriority(Priority.LOW).execute(() -> {});
        pool.execute(() -> {});
        pool.execute(() -> {
            throw new IllegalStateException();
        });
        assertThat(pool.tryExecute(() -> {})).isFalse();

        assertThat(value("executor.active")).isEqualTo(1);
        assertThat(value("executor.queued")).isEqualTo(3);
        assertThat(value("executor.queue.remaining")).isZero();
        assertThat(value("millrace.queued", "priority", "low")).isEqualTo(1);
        assertThat(value("millrace.refused", "reason", "queue_full")).isEqualTo(1);
        await().atMost(PATIENCE).until(() -> value("millrace.blocked") == 1 && value("millrace.oldest.wait") > 0);
        await().atMost(PATIENCE)
                .until(() -> value("millrace.findings", "kind", "all_threads_blocked", "severity", "critical") == 1);

        release.countDown();
        pool.schedule(() -> {}, Duration.ofMillis(1)).get();
        assertThat(pool.awaitIdle(PATIENCE)).isTrue();
        assertThat(value("executor.completed")).isEqualTo(5);
        assertThat(value("millrace.ended", "outcome", "failed")).isEqualTo(1);
        assertThat(registry.get("executor").timer().count()).isEqualTo(5);
        assertThat(registry.get("millrace.timer.lateness").timer().count()).isEqualTo(1);
        // The finding above took a second, during which these tasks waited.
        assertThat(registry.get("executor.idle").timer().max(TimeUnit.SECONDS)).isGreaterThanOrEqualTo(1);
        assertThat(value("millrace.waited", "priority", "low", "within", "0.3")).isZero();
        assertThat(value("millrace.waited", "priority", "low", "within", "+Inf"))
                .isEqualTo(1);
    }

    @Test
    void theBucketsCountEveryTaskOfAFloodThoughFewAreTimed() throws Exception {
        pool.reconfigure(b -> b.queueCapacity(65_536));
        new TaskPoolMetrics(pool).bindTo(registry);
        for (int i = 0; i < 500_000; i++) {
            pool.execute(() -> {});
        }
        assertThat(pool.awaitIdle(PATIENCE)).isTrue();
        assertThat(value("executor.completed")).isEqualTo(500_000);
        assertThat(value("millrace.ran", "priority", "normal", "within", "+Inf"))
                .isCloseTo(500_000, withinPercentage(20));
    }

    @Test
    void twoPoolsOfOneNameKeepTheirOwnMetersAndEachTakesThemAway() {
        TaskPoolMetrics metrics = new TaskPoolMetrics(pool);
        metrics.bindTo(registry);
        metrics.bindTo(registry);
        int each = registry.getMeters().size();
        try (TaskPool other = TaskPool.builder("orders").threads(0, 7).build()) {
            new TaskPoolMetrics(other).bindTo(registry);
            assertThat(value("executor.pool.max", "name", "orders")).isEqualTo(1);
            assertThat(value("executor.pool.max", "name", "orders-2")).isEqualTo(7);
        }
        assertThat(registry.getMeters()).hasSize(each);
        metrics.close();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void aTerminatedPoolLeavesNoMeters() {
        pool.close();
        new TaskPoolMetrics(pool).bindTo(registry);
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void aNameStaysText() {
        PrometheusMeterRegistry prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new TaskPoolMetrics(pool, "a\"} 1\nup 0", Tags.of("zone", "b")).bindTo(prometheus);
        assertThat(prometheus.scrape())
                .contains("{name=\"a\\\"} 1\\nup 0\",zone=\"b\"}")
                .doesNotContain("\nup 0");
    }

    @Test
    void aPoolThatIsBoundWhileItsNamesakeGoesKeepsAllItsMeters() {
        TaskPoolMetrics leaving = new TaskPoolMetrics(pool);
        leaving.bindTo(registry);
        int meters = registry.getMeters().size();
        try (TaskPool successor = TaskPool.builder("orders").build()) {
            TaskPoolMetrics arriving = new TaskPoolMetrics(successor);
            AtomicInteger removed = new AtomicInteger();
            registry.config().onMeterRemoved(meter -> {
                if (removed.incrementAndGet() == meters / 2) {
                    arriving.bindTo(registry);
                }
            });
            leaving.close();

            assertThat(registry.getMeters()).hasSize(meters);
        }
    }
}
