package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.millrace.TaskPool;
import io.millrace.spring.Apps.Work;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.Ordered;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;

class ContextTest {
    private final List<String> entered = new CopyOnWriteArrayList<>();

    @AfterEach
    void clear() {
        MDC.clear();
    }

    private static String user() {
        return MDC.get("user");
    }

    @Test
    void theMdcFollowsATaskAndNotTheNext() {
        app("millrace.pools.application.max-threads=1", "millrace.pools.reports.max-threads=1")
                .run(context -> {
                    Work work = context.getBean(Work.class);
                    MDC.put("user", "ada");
                    assertThat(work.async(ContextTest::user).get()).isEqualTo("ada");
                    assertThat(work.report(ContextTest::user).get()).isEqualTo("ada");
                    assertThat(pool(context, "application")
                                    .submit(ContextTest::user)
                                    .get())
                            .isEqualTo("ada");

                    MDC.clear();
                    assertThat(work.async(ContextTest::user).get()).isNull();
                });
    }

    @Test
    void anObservationFollowsATask() {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(anything -> true);
        app().run(context -> {
            Observation request = Observation.createNotStarted("request", registry);
            Work work = context.getBean(Work.class);
            assertThat(request.observe(
                            () -> work.async(registry::getCurrentObservation).join()))
                    .isSameAs(request);
        });
    }

    @Test
    void propagationCanBeTurnedOff() {
        MDC.put("user", "ada");
        app("millrace.propagate-context=false")
                .run(context -> assertThat(context.getBean(Work.class)
                                .async(ContextTest::user)
                                .get())
                        .isNull());
    }

    @Test
    void decoratorsApplyOnceEachInBootsOrder() {
        assertDecorated(app());
    }

    @Test
    void theyApplyToTheUsersOwnPoolToo() {
        assertDecorated(
                app().withBean(TaskPool.class, () -> TaskPool.builder("own").build()));
    }

    private void assertDecorated(ApplicationContextRunner app) {
        app.withBean("second", TaskDecorator.class, () -> new Marking(2))
                .withBean("first", TaskDecorator.class, () -> new Marking(1))
                .run(context -> {
                    MDC.put("user", "ada");
                    context.getBean(Work.class)
                            .async(() -> entered.add("async"))
                            .get();
                    CompletableFuture<Boolean> ran = new CompletableFuture<>();
                    context.getBean(TaskScheduler.class)
                            .schedule(() -> ran.complete(entered.add("timer")), Instant.now());
                    ran.get();

                    assertThat(entered).containsExactly("2 ada", "1 ada", "async", "2 ada", "1 ada", "timer");
                });
    }

    private final class Marking implements TaskDecorator, Ordered {
        private final int order;

        Marking(int order) {
            this.order = order;
        }

        @Override
        public Runnable decorate(Runnable task) {
            return () -> {
                entered.add(order + " " + user());
                task.run();
            };
        }

        @Override
        public int getOrder() {
            return order;
        }
    }
}
