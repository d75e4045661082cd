package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.ListedTask;
import io.millrace.TaskPool;
import io.millrace.spring.Apps.Job;
import io.millrace.spring.Apps.Work;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.boot.task.SimpleAsyncTaskExecutorCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.support.PeriodicTrigger;
import org.springframework.scheduling.support.TaskUtils;

/** With {@code spring.threads.virtual.enabled}. */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadsTest {
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    private static ApplicationContextRunner virtual(String... properties) {
        return app(properties)
                .withPropertyValues("spring.threads.virtual.enabled=true")
                .withBean(MeterRegistry.class, SimpleMeterRegistry::new);
    }

    @Test
    void withNoSettingsBootsBeansKeepTheirClassesAndRunOnPoolsWithNoLimit() {
        virtual().withBean(Job.class).run(context -> {
            assertThat(context.getBean("applicationTaskExecutor")).isInstanceOf(SimpleAsyncTaskExecutor.class);
            assertThat(context.getBean("taskScheduler")).isInstanceOf(SimpleAsyncTaskScheduler.class);
            assertThat(context.getBean(Job.class).thread.get()).startsWith("scheduling-virtual");
            hold(context, 500, release);
            until(() -> pool(context, "application").stats().busyThreads() == 500);
            release.complete(null);
            assertThat(context.getBean(MeterRegistry.class)
                            .get("executor.pool.max")
                            .tag("name", "applicationTaskExecutor")
                            .gauge()
                            .value())
                    .isEqualTo(100_000);
        });
    }

    @Test
    void bootsCustomizersDecoratorsAndThreadNamesApply() {
        AtomicInteger decorated = new AtomicInteger();
        virtual("spring.task.execution.thread-name-prefix=job-")
                .withBean(SimpleAsyncTaskExecutorCustomizer.class, () -> executor -> executor.setConcurrencyLimit(5))
                .withBean(
                        TaskDecorator.class,
                        () -> task -> () -> {
                            decorated.incrementAndGet();
                            task.run();
                        })
                .run(context -> {
                    SimpleAsyncTaskExecutor executor =
                            context.getBean("applicationTaskExecutor", SimpleAsyncTaskExecutor.class);
                    assertThat(executor.submit(Apps::thread).get()).isEqualTo("job-1");
                    assertThat(decorated).hasValue(1);
                    assertThat(pool(context, "application").config().maxThreads())
                            .isEqualTo(5);
                    executor.setConcurrencyLimit(7);
                    assertThat(pool(context, "application").config().maxThreads())
                            .isEqualTo(7);
                });
    }

    @Test
    void aCallInheritsItsCallersThreadLocalsAsOnBootsExecutor() {
        ThreadLocal<String> tenant = new InheritableThreadLocal<>();
        for (String enabled : List.of("false", "true")) {
            virtual("millrace.enabled=" + enabled).run(context -> {
                SimpleAsyncTaskExecutor executor =
                        context.getBean("applicationTaskExecutor", SimpleAsyncTaskExecutor.class);
                for (String id : List.of("acme", "globex")) {
                    tenant.set(id);
                    assertThat(executor.submit(tenant::get).get()).isEqualTo(id);
                }
                tenant.remove();
                assertThat(executor.submit(tenant::get).get()).isNull();
            });
        }
    }

    @Test
    void runsAtAFixedRateOrOnATriggerOverlapAsOnBootsScheduler() {
        for (String enabled : List.of("false", "true")) {
            virtual("millrace.enabled=" + enabled).run(context -> {
                TaskScheduler scheduler = context.getBean("taskScheduler", TaskScheduler.class);
                Duration period = Duration.ofMillis(5);
                assertRunsOverlap(job -> scheduler.scheduleAtFixedRate(job, period));
                assertRunsOverlap(job -> scheduler.schedule(job, new PeriodicTrigger(period)));
            });
        }
    }

    @Test
    void suchARunIsDecoratedButNotOnItsSubmittersThread() {
        for (String enabled : List.of("false", "true")) {
            CompletableFuture<Thread> decoratedOn = new CompletableFuture<>();
            virtual("millrace.enabled=" + enabled)
                    .withBean(TaskDecorator.class, () -> task -> {
                        decoratedOn.complete(Thread.currentThread());
                        return task;
                    })
                    .run(context -> {
                        var unused = context.getBean("taskScheduler", TaskScheduler.class)
                                .scheduleAtFixedRate(() -> {}, Duration.ofHours(1));
                        assertThat(decoratedOn.get()).isNotSameAs(Thread.currentThread());
                    });
        }
    }

    private static void assertRunsOverlap(Function<Runnable, Future<?>> schedule) {
        CompletableFuture<Void> end = new CompletableFuture<>();
        AtomicInteger begun = new AtomicInteger();
        Future<?> job = schedule.apply(() -> {
            begun.incrementAndGet();
            end.join();
        });
        try {
            until(() -> begun.get() >= 3);
        } finally {
            job.cancel(false);
            end.complete(null);
        }
    }

    @Test
    void aJobInheritsNoThreadLocalsAndOutlivesAHandlerThatThrows() {
        ThreadLocal<String> tenant = new InheritableThreadLocal<>();
        virtual().run(context -> {
            SimpleAsyncTaskScheduler scheduler = context.getBean("taskScheduler", SimpleAsyncTaskScheduler.class);
            scheduler.setErrorHandler(TaskUtils.LOG_AND_PROPAGATE_ERROR_HANDLER);
            List<String> seen = new CopyOnWriteArrayList<>();
            tenant.set("of a request");
            Future<?> job = scheduler.schedule(
                    () -> {
                        String inherited = String.valueOf(tenant.get());
                        tenant.set("of a run");
                        seen.add(inherited);
                        if (seen.size() == 1) {
                            throw new IllegalStateException("expected");
                        }
                    },
                    new PeriodicTrigger(Duration.ofMillis(5)));
            tenant.remove();
            until(() -> seen.size() >= 3);
            assertThat(job.cancel(false)).isTrue();
            assertThat(seen).containsOnly("null");
            until(() -> pool(context, "scheduling").stats().pendingTimers() == 0);
        });
    }

    @Test
    void cancellingAJobsRunLeavesTheJobButCancellingItsTimerEndsIt() {
        virtual().run(context -> {
            TaskPool pool = pool(context, "scheduling");
            CompletableFuture<Void> begun = new CompletableFuture<>();
            Future<?> job = context.getBean("taskScheduler", TaskScheduler.class)
                    .scheduleAtFixedRate(
                            () -> {
                                begun.complete(null);
                                release.join();
                            },
                            Duration.ofHours(1));
            try {
                begun.get();
                cancelTask(pool, ListedTask.State.RUNNING);
                assertThat(job).isNotDone();
                cancelTask(pool, ListedTask.State.SCHEDULED);
                assertThat(job).isCancelled();
            } finally {
                release.complete(null);
            }
        });
    }

    private static void cancelTask(TaskPool pool, ListedTask.State state) {
        until(() -> pool.listTasks(10).stream().anyMatch(task -> task.state() == state && pool.cancelTask(task.id())));
    }

    @Test
    void aStartInThePastLeavesNoRunsToCatchUpOn() {
        DispatchedJob.Schedule schedule = DispatchedJob.Schedule.of(Duration.ofDays(-7), Duration.ofDays(1), true);
        assertThat(schedule.next()).isZero();
        assertThat(schedule.next()).isPositive();
    }

    @Test
    void atBootsConcurrencyLimitTheCallerWaits() {
        virtual("spring.task.execution.simple.concurrency-limit=2").run(context -> {
            hold(context, 2, release);
            Thread caller = new Thread(() -> hold(context, 1, release));
            caller.start();
            until(() -> caller.getState() == Thread.State.TIMED_WAITING || caller.getState() == Thread.State.WAITING);
            assertThat(pool(context, "application").stats().accepted()).isEqualTo(2);
            release.complete(null);
            caller.join();
            until(() -> pool(context, "application").stats().completed() == 3);
        });
    }

    @Test
    void aPoolCanBeKeptOnWorkersAndAnotherMovedOffThem() {
        virtual(
                        "millrace.pools.application.virtual-threads=false",
                        "millrace.pools.reports.virtual-threads=true",
                        "millrace.pools.reports.min-threads=1")
                .run(context -> {
                    assertThat(Apps.asyncThread(context)).startsWith("application-worker-");
                    TaskPool reports = pool(context, "reports");
                    assertThat(context.getBean(Work.class).report(Apps::thread).get())
                            .startsWith("reports-virtual");
                    reports.reconfigure(builder -> PoolSettings.copy(reports.config(), builder));
                    assertThat(reports.config().maxThreadsChosen()).isFalse();
                });
    }

    @Test
    void thePoolsSettingsApplyOnVirtualThreads() {
        virtual("millrace.pools.application.max-threads=4", "millrace.pools.scheduling.max-threads=2")
                .withBean(Job.class)
                .run(context -> {
                    assertThat(context.getBean(Work.class)
                                    .async(() -> Thread.currentThread().toString())
                                    .get())
                            .contains("VirtualThread", "application-virtual");
                    assertThat(context.getBean(Job.class).thread.get()).startsWith("scheduling-virtual");
                    TaskPool pool = pool(context, "application");
                    hold(context, 10, release);
                    until(() -> pool.stats().busyThreads() == 4 && pool.stats().queued() == 6);
                    release.complete(null);
                });
    }

    @Test
    void bootsConcurrencyLimitStillHolds() {
        virtual("millrace.pools.application.slow-task-threshold=1m", "spring.task.execution.simple.concurrency-limit=3")
                .withPropertyValues("spring.task.execution.simple.reject-tasks-when-limit-reached=true")
                .run(context -> {
                    assertThat(hold(context, 10, release)).hasSize(3);
                    release.complete(null);
                });
    }
}
