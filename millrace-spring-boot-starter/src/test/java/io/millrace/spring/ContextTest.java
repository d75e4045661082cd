package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.millrace.TaskPool;
import io.millrace.spring.Apps.Work;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;

class ContextTest {
    private final List<String> entered = new CopyOnWriteArrayList<>();

    @AfterEach
    void clear() {
        MDC.clear();
        SecurityContextHolder.clearContext();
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
    void otherContextFollowsOnlyIfTheApplicationAsks() {
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ada", ""));
        app().run(context -> assertThat(signedIn(context)).isFalse());
        app().withBean(ContextPropagatingTaskDecorator.class)
                .run(context -> assertThat(signedIn(context)).isTrue());
    }

    private static boolean signedIn(ApplicationContext context) {
        return context.getBean(Work.class)
                .async(() -> SecurityContextHolder.getContext().getAuthentication() != null)
                .join();
    }

    @Test
    void aRecurringJobInheritsNothingHoweverItIsScheduled() {
        app("millrace.pools.reports.max-threads=1").run(context -> {
            TaskScheduler scheduler = context.getBean(TaskScheduler.class);
            Duration often = Duration.ofMillis(1);
            List<Function<Runnable, Future<?>>> ways = List.of(
                    job -> scheduler.scheduleAtFixedRate(job, often),
                    job -> scheduler.scheduleWithFixedDelay(job, often),
                    job -> scheduler.schedule(job, new PeriodicTrigger(often)),
                    job -> pool(context, "reports").scheduleAtFixedRate(job, often, often));
            MDC.put("user", "ada");
            for (Function<Runnable, Future<?>> way : ways) {
                List<String> seen = new CopyOnWriteArrayList<>();
                Future<?> job = way.apply(() -> seen.add(String.valueOf(user())));
                Apps.until(() -> seen.size() >= 2);
                job.cancel(false);
                assertThat(seen).containsOnly("null");
            }
        });
    }

    /** Boot 3.5 applies a decorator only if there is just one, and Boot 4 applies them all. */
    @Test
    void decoratorsApplyAsTheyDoWithoutTheStarter() {
        for (int count = 1; count <= 2; count++) {
            List<List<String>> outcomes = new ArrayList<>();
            for (boolean starter : new boolean[] {false, true}) {
                ApplicationContextRunner app = app("millrace.enabled=" + starter);
                for (int i = count; i > 0; i--) {
                    int order = i;
                    app = app.withBean("decorator" + i, TaskDecorator.class, () -> new Marking(order));
                }
                entered.clear();
                app.run(this::runAsyncThenTimer);
                outcomes.add(List.copyOf(entered));
            }
            assertThat(outcomes.get(1)).isEqualTo(outcomes.get(0));
            assertThat(outcomes.get(1)).hasSizeGreaterThanOrEqualTo(count == 1 ? 4 : 2);
        }
    }

    private void runAsyncThenTimer(ApplicationContext context) {
        context.getBean(Work.class).async(() -> entered.add("async")).join();
        CompletableFuture<Boolean> ran = new CompletableFuture<>();
        context.getBean(TaskScheduler.class).schedule(() -> ran.complete(entered.add("timer")), Instant.now());
        ran.join();
    }

    @Test
    void aNamedPoolAppliesEachDecoratorOnce() {
        app("millrace.pools.reports.max-threads=1")
                .withBean(TaskDecorator.class, () -> new Marking(1))
                .run(context -> {
                    context.getBean(Work.class)
                            .report(() -> entered.add("async"))
                            .get();
                    pool(context, "reports").submit(() -> entered.add("direct")).get();
                    assertThat(entered).containsExactly("1 null", "async", "1 null", "direct");
                });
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
                    runAsyncThenTimer(context);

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
