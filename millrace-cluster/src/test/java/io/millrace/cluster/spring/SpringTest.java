package io.millrace.cluster.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.ClusterStats;
import io.millrace.cluster.ClusterTask;
import io.millrace.cluster.TaskFailedException;
import io.millrace.cluster.TaskType;
import io.millrace.cluster.micrometer.ClusterMetrics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.aopalliance.intercept.MethodInterceptor;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aop.framework.autoproxy.BeanNameAutoProxyCreator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.logging.java.JavaLoggingSystem;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;

class SpringTest {
    record Order(String customer, int cents) {}

    private static final TaskType<Order, Integer> CHARGE = TaskType.of("charge", Order.class, Integer.class);
    private static final TaskType<List<Order>, String> BATCH = TaskType.ofGeneric("batch", List.class, String.class);
    private static final TaskType<String, Void> FAIL = TaskType.of("fail", String.class, Void.class);

    @TempDir
    Path folder;

    /** It needs the node whose handlers it has. */
    static class Billing {
        final AtomicInteger failures = new AtomicInteger();
        private final Cluster cluster;

        Billing(Cluster cluster) {
            this.cluster = cluster;
        }

        @TaskHandler("charge")
        int charge(Order order) {
            return order.cents();
        }

        @TaskHandler(value = "${batch.type:batch}", runOn = "reports")
        String batch(ClusterTask<List<Order>> task) {
            return String.join(
                    " ",
                    cluster.name(),
                    task.id(),
                    task.data().get(0).customer(),
                    Thread.currentThread().getName());
        }

        @TaskHandler(value = "fail", attempts = "2", noRetryFor = IllegalArgumentException.class)
        void fail(String how) throws IOException {
            failures.incrementAndGet();
            if (how.equals("for good")) {
                throw new IllegalArgumentException(how);
            }
            throw new IOException(how);
        }
    }

    private ApplicationContextRunner bare() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(ClusterAutoConfiguration.class))
                .withBean("main", TaskPool.class, () -> TaskPool.builder("main").build(), bean -> bean.setPrimary(true))
                .withBean(
                        "reports",
                        TaskPool.class,
                        () -> TaskPool.builder("reports").build());
    }

    private ApplicationContextRunner node() {
        return bare().withPropertyValues("millrace.cluster.name=shop", "millrace.cluster.embedded=" + folder);
    }

    @Test
    void markedMethodsHandleTasksAndTheNodeHasMetersAndAHealthCheck() {
        node().withBean(Billing.class)
                .withBean(
                        LoggingSystem.class,
                        () -> new JavaLoggingSystem(getClass().getClassLoader()))
                .withPropertyValues("millrace.cluster.first-backoff=1ms", "millrace.cluster.listen= 0")
                .run(context -> {
                    Cluster cluster = context.getBean(Cluster.class);
                    MeterRegistry registry = new SimpleMeterRegistry();
                    context.getBean(ClusterMetrics.class).bindTo(registry);

                    assertThat(cluster.submit(CHARGE, new Order("ada", 5)).get())
                            .isEqualTo(5);
                    assertThat(cluster.withId("7")
                                    .submit(BATCH, List.of(new Order("ada", 5)))
                                    .get())
                            .startsWith("shop 7 ada ")
                            .contains("reports");
                    assertThatThrownBy(cluster.submit(FAIL, "for now")::get)
                            .hasMessageContaining("java.io.IOException: for now");
                    assertThatThrownBy(cluster.submit(FAIL, "for good")::get)
                            .hasCauseInstanceOf(TaskFailedException.class);
                    assertThat(context.getBean(Billing.class).failures).hasValue(3);
                    assertThat(cluster.url()).startsWith("tcp://127.0.0.1:");

                    assertThat(registry.getMeters()).hasSize(ClusterStats.class.getRecordComponents().length + 1);
                    assertThat(registry.get("millrace.cluster.completed")
                                    .tag("name", "shop")
                                    .functionCounter()
                                    .count())
                            .isEqualTo(2);
                    HealthIndicator health = context.getBean(HealthIndicator.class);
                    assertThat(health.health().getStatus()).isEqualTo(Status.UP);
                    assertThat(context.getBean(LoggingSystem.class)
                                    .getLoggerConfiguration("org.apache.activemq.audit")
                                    .getConfiguredLevel())
                            .isEqualTo(LogLevel.WARN);
                    cluster.close();
                    assertThat(health.health().getStatus()).isEqualTo(Status.DOWN);
                    assertThat(registry.get("millrace.cluster.up").gauge().value())
                            .isZero();
                });
    }

    @Test
    void neitherMicrometerNorTheActuatorIsNeeded() {
        node().withClassLoader(new FilteredClassLoader(MeterBinder.class, HealthIndicator.class))
                .run(context -> assertThat(context)
                        .hasSingleBean(Cluster.class)
                        .doesNotHaveBean(ClusterMetrics.class)
                        .doesNotHaveBean(HealthIndicator.class));
    }

    @Test
    void adviceApplies() {
        node().withBean("billing", Billing.class)
                .withBean("doubling", MethodInterceptor.class, () -> call -> 2 * (Integer) call.proceed())
                .withBean(BeanNameAutoProxyCreator.class, () -> {
                    BeanNameAutoProxyCreator creator = new BeanNameAutoProxyCreator();
                    creator.setBeanNames("billing");
                    creator.setInterceptorNames("doubling");
                    creator.setProxyTargetClass(true);
                    return creator;
                })
                .run(context -> {
                    assertThat(context.getBean(Cluster.class)
                                    .submit(CHARGE, new Order("ada", 5))
                                    .get())
                            .isEqualTo(10);
                });
    }

    @Test
    void aRunningHandlerFinishesWhenTheApplicationStops() {
        CountDownLatch running = new CountDownLatch(1);
        AtomicReference<Cluster> node = new AtomicReference<>();
        AtomicReference<Future<Integer>> future = new AtomicReference<>();
        ClusterCustomizer slow = builder -> builder.handle(CHARGE, order -> {
            running.countDown();
            Awaitility.await().forever().until(() -> !node.get().health().isUp());
            return 1;
        });
        node().withBean(ClusterCustomizer.class, () -> slow).run(context -> {
            node.set(context.getBean(Cluster.class));
            future.set(node.get().submit(CHARGE, null));
            running.await();
        });

        assertThat(future.get()).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(1);
    }

    @Test
    void itIsFoundByBootAndDoesNothingWithoutAName() {
        assertThat(ImportCandidates.load(AutoConfiguration.class, null))
                .contains(ClusterAutoConfiguration.class.getName());
        bare().run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(Cluster.class));
    }

    static class Grouped {
        @TaskHandler(value = "charge", group = "${charge.group:db}")
        int charge(Order order) {
            return order.cents();
        }
    }

    static class Groups {
        @Bean
        @Lazy
        TaskGroup database(TaskPool pool) {
            return pool.group("db", group -> group.limit(1));
        }
    }

    @Test
    void aMarkedMethodRunsInTheGroupThatItNames() {
        node().withBean(Grouped.class).withUserConfiguration(Groups.class).run(context -> {
            context.getBean(Cluster.class).submit(CHARGE, new Order("ada", 5)).get();

            assertThat(context.getBean(TaskGroup.class).stats().accepted()).isEqualTo(1);
        });
    }

    static class Asynchronous {
        @TaskHandler("later")
        CompletableFuture<String> later(String data) {
            return CompletableFuture.completedFuture(data);
        }
    }

    @Test
    void mistakesStopTheStartAndAreNamed() {
        Map.of(
                        node().withPropertyValues("millrace.cluster.capacty=5"), "millrace.cluster.capacty",
                        node().withPropertyValues("millrace.cluster.capacity=0"), "capacity is 0",
                        node().withPropertyValues("millrace.cluster.user=ada"), "The password is 0 characters long",
                        node().withPropertyValues("millrace.cluster.pool=nowhere"), "nowhere",
                        node().withBean(Grouped.class).withPropertyValues("charge.group=typo"), "typo",
                        node().withBean(Asynchronous.class), "Asynchronous.later: it must return its result",
                        bare().withPropertyValues("millrace.cluster.name=shop", "millrace.cluster.embeded=x"),
                                "embeded")
                .forEach((runner, words) ->
                        runner.run(context -> assertThat(context).getFailure().hasStackTraceContaining(words)));
    }
}
