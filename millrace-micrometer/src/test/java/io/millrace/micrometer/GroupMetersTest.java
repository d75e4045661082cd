package io.millrace.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class GroupMetersTest {
    private final PrometheusMeterRegistry registry =
            new PrometheusMeterRegistry(PrometheusConfig.DEFAULT).throwExceptionOnRegistrationFailure();
    private final TaskPool pool = TaskPool.builder("orders").queueCapacity(10).build();

    @AfterEach
    void aClosedPoolLeavesNoMeter() {
        pool.close();
        assertThat(registry.getMeters()).isEmpty();
    }

    private double value(String name, String... tags) {
        return registry.get(name).tags(tags).meter().measure().iterator().next().getValue();
    }

    @Test
    void groupsDeclaredBeforeAndAfterTheBindingHaveTheirOwnFigures() throws Exception {
        TaskGroup db = pool.group("db", g -> g.limit(8).weight(3));
        new TaskPoolMetrics(pool).bindTo(registry);
        TaskGroup mail = pool.group("mail", g -> g.rate(30, Duration.ofMinutes(1)));
        db.execute(() -> {});
        mail.execute(() -> {});
        mail.execute(() -> {});
        pool.execute(() -> {});
        assertThat(pool.awaitIdle(Duration.ofSeconds(30))).isTrue();

        assertThat(value("millrace.group.ended", "group", "db", "outcome", "completed"))
                .isEqualTo(1);
        assertThat(value("millrace.group.ran", "group", "mail", "within", "+Inf"))
                .isEqualTo(2);
        assertThat(value("millrace.group.busy", "group", "mail")).isPositive();
        assertThat(value("millrace.group.limit", "group", "db")).isEqualTo(8);
        assertThat(value("millrace.group.limit", "group", "mail")).isNaN();
        assertThat(value("millrace.group.rate.limit", "group", "mail")).isEqualTo(0.5);
        assertThat(value("millrace.group.weight", "group", "db")).isEqualTo(3);
        assertThat(value("executor.completed")).isEqualTo(4);
    }

    @Test
    void aFullGroupLeavesThePoolsQueueEmpty() {
        new TaskPoolMetrics(pool).bindTo(registry);
        TaskGroup mail = pool.group("mail", g -> g.queueCapacity(20));
        mail.pause();
        for (int i = 0; i < 21; i++) {
            mail.tryExecute(() -> {});
        }
        assertThat(value("millrace.group.paused")).isEqualTo(1);
        assertThat(value("millrace.group.queued")).isEqualTo(20);
        assertThat(value("millrace.group.refused")).isEqualTo(1);
        assertThat(value("millrace.group.queue.usage")).isEqualTo(1);
        assertThat(value("millrace.queue.usage")).isZero();
        assertThat(value("executor.queue.remaining")).isEqualTo(10);
    }

    @Test
    void tenantsAreCountedButNeverNamedAndAGroupsNameStaysText() {
        new TaskPoolMetrics(pool).bindTo(registry);
        TaskGroup group = pool.group("a\"} 1\nforged", g -> {});
        int meters = registry.getMeters().size();
        group.pause();
        for (int i = 0; i < 5; i++) {
            group.withTenant("customer-" + i).execute(() -> {});
        }
        assertThat(value("millrace.group.tenants", "group", group.name())).isEqualTo(5);
        assertThat(registry.getMeters()).hasSize(meters);
        assertThat(registry.scrape()).doesNotContain("customer", "\nforged");
    }

    @Test
    void aClosedBindingGivesLaterGroupsNoMeters() {
        try (TaskPoolMetrics metrics = new TaskPoolMetrics(pool)) {
            metrics.bindTo(registry);
            pool.group("db", g -> {});
        }
        pool.group("mail", g -> {});
        assertThat(registry.getMeters()).isEmpty();
    }
}
