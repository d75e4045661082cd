package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.asyncThread;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.spring.Apps.Job;
import io.millrace.spring.Apps.Work;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Which thread runs {@code @Async} and {@code @Scheduled}, and which bean is injected. */
@ExtendWith(OutputCaptureExtension.class)
class ExecutorsTest {
    private static final String OURS = "application-worker-";
    private static final String JOBS = "scheduling-worker-";

    record Injected(TaskPool pool, @Qualifier("reports") TaskPool named, Executor applicationTaskExecutor) {}

    record WantsAPool(@Qualifier("injected") TaskPool pool) {}

    record WantsAnExecutor(Executor executor) {}

    @Test
    void withNoConfigurationAsyncAndScheduledRunOnAPoolEach() {
        app().withBean(Job.class).run(context -> {
            assertThat(asyncThread(context)).startsWith(OURS);
            assertThat(context.getBean(Job.class).thread.get()).startsWith(JOBS);
            assertThat(context.getBean(TaskPool.class).config().name()).isEqualTo("application");
        });
    }

    @Test
    void namedPoolsAreFoundByQualifierAndDisturbNoInjectionByType() {
        app("millrace.pools.reports.max-threads=3")
                .withBean(Injected.class)
                .withBean(ReportJob.class)
                .run(context -> {
                    Injected injected = context.getBean(Injected.class);
                    assertThat(injected.pool()).isSameAs(context.getBean(TaskPool.class));
                    assertThat(injected.pool().config().name()).isEqualTo("application");
                    assertThat(injected.named()).isSameAs(context.getBean("reports"));
                    assertThat(injected.applicationTaskExecutor()).isSameAs(context.getBean("applicationTaskExecutor"));
                    assertThat(context.getBean(Work.class).report(Apps::thread).get())
                            .startsWith("reports-worker-");
                    assertThat(context.getBean(ReportJob.class).thread.get()).startsWith("reports-worker-");
                });
    }

    @Test
    void aPoolMayShareItsNameWithAnotherBean() {
        app("millrace.pools.reports.max-threads=3")
                .withBean("reports", String.class, () -> "a service")
                .run(context -> assertThat(
                                context.getBean(Work.class).report(Apps::thread).get())
                        .startsWith("reports-worker-"));
    }

    @Test
    void aJobThatThrowsRunsAgain() {
        app().withBean(FailingJob.class).run(context -> {
            until(() -> context.getBean(FailingJob.class).runs.get() >= 3);
            assertThat(pool(context, "scheduling").stats().failed()).isEqualTo(2);
        });
    }

    @Test
    void itBacksOffForTheUsersTaskExecutor() {
        app().withBean("mine", ThreadPoolTaskExecutor.class, ThreadPoolTaskExecutor::new, bean -> bean.setPrimary(true))
                .withBean(WantsAnExecutor.class)
                .withBean(Job.class)
                .run(context -> {
                    assertThat(context).doesNotHaveBean("applicationTaskExecutor");
                    assertThat(asyncThread(context)).startsWith("mine-");
                    assertThat(context.getBean(WantsAnExecutor.class).executor())
                            .isSameAs(context.getBean("mine"));
                    assertThat(context.getBean(Job.class).thread.get()).startsWith(JOBS);
                });
    }

    @Test
    void itBacksOffForTheUsersSchedulers() {
        app().withBean("mine", ThreadPoolTaskScheduler.class)
                .withBean(Job.class)
                .run(context ->
                        assertThat(context.getBean(Job.class).thread.get()).startsWith("mine-"));
        app().withBean(ScheduledExecutorService.class, ExecutorsTest::plain)
                .withBean(Job.class)
                .run(context ->
                        assertThat(context.getBean(Job.class).thread.get()).startsWith("plain-"));
    }

    @Test
    void itBacksOffForAnAsyncConfigurer() {
        app().withBean(AsyncConfigurer.class, () -> new AsyncConfigurer() {
                    @Override
                    public Executor getAsyncExecutor() {
                        return task -> new Thread(task, "configured").start();
                    }
                })
                .run(context -> assertThat(asyncThread(context)).isEqualTo("configured"));
    }

    /** Spring's choice is often not the one that the application meant, but it is the one that it has run with. */
    @ParameterizedTest
    @CsvSource({"mine", "taskExecutor", "applicationTaskExecutor"})
    void asyncStaysWhereSpringPutsItAmongTheUsersExecutors(String name) {
        for (ApplicationContextRunner base : List.of(app(), Apps.withoutScheduling())) {
            for (ApplicationContextRunner app : List.of(
                    base.withBean(name, ThreadPoolTaskExecutor.class),
                    base.withBean(name, ExecutorService.class, ExecutorsTest::plain))) {
                app.withPropertyValues("millrace.enabled=false").run(without -> {
                    String expected =
                            asyncThread(without).replaceAll("\\d+$", "").replace("SimpleAsyncTaskExecutor-", OURS);
                    app.run(with -> assertThat(asyncThread(with)).startsWith(expected));
                });
            }
        }
    }

    @Test
    void whereSpringWouldStartAThreadPerCallThePoolHasNoLimitEither() {
        app().withBean("mine", ScheduledExecutorService.class, ExecutorsTest::plain)
                .withBean(WantsAnExecutor.class)
                .run(context -> {
                    assertThat(asyncThread(context)).startsWith(OURS);
                    assertThat(context).doesNotHaveBean("applicationTaskExecutor");
                    assertThat(context.getBean(WantsAnExecutor.class).executor())
                            .isSameAs(context.getBean("mine"));
                    assertAllRunAtOnce(context);
                });
        app().withBean("one", ThreadPoolTaskExecutor.class)
                .withBean("other", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(asyncThread(context)).startsWith(OURS));
    }

    @Test
    void whereSpringWouldUseTheSchedulerAConfiguredPoolTakesOver() {
        app("millrace.pools.application.max-threads=3")
                .withBean("mine", ExecutorService.class, ExecutorsTest::plain)
                .run(context -> assertThat(asyncThread(context)).startsWith(OURS));
    }

    /** Boot 3.5 then gives each call a thread, and Boot 4 uses its executor. */
    @Test
    void anAsyncConfigurerWithNoExecutorKeepsItsMeaningUntilThePoolIsConfigured() {
        ApplicationContextRunner app = app().withBean(AsyncConfigurer.class, () -> new AsyncConfigurer() {});
        app.withPropertyValues("millrace.enabled=false").run(without -> {
            String expected = asyncThread(without).startsWith("task-") ? OURS : "SimpleAsyncTaskExecutor-";
            app.run(with -> assertThat(asyncThread(with)).startsWith(expected));
        });
        app.withPropertyValues("millrace.pools.application.max-threads=3")
                .run(context -> assertThat(asyncThread(context)).startsWith(OURS));
    }

    private static void assertAllRunAtOnce(ApplicationContext context) {
        Phaser all = new Phaser(20);
        IntStream.range(0, 20)
                .mapToObj(i -> context.getBean(Work.class).async(all::arriveAndAwaitAdvance))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void forcingBootsExecutorForcesOurs() {
        app("spring.task.execution.mode=force")
                .withBean("mine", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(asyncThread(context)).startsWith(OURS));
    }

    @Test
    void theUsersOwnPoolBecomesTheDefault() {
        app().withBean(TaskPool.class, () -> TaskPool.builder("own").build())
                .withBean(Job.class)
                .run(context -> {
                    assertThat(context).hasSingleBean(TaskPool.class);
                    assertThat(asyncThread(context)).startsWith("own-worker-");
                    assertThat(context.getBean(Job.class).thread.get()).startsWith("own-worker-");
                });
    }

    @Test
    void itCanBeTurnedOff() {
        app("millrace.enabled=false").run(context -> {
            assertThat(context).doesNotHaveBean(TaskPool.class);
            assertThat(asyncThread(context)).startsWith("task-");
        });
    }

    @Test
    void aConfiguredPoolThatNothingUsesIsNamed(CapturedOutput output) {
        app("millrace.pools.reprots.max-threads=4", "millrace.pools.reports.max-threads=4")
                .withPropertyValues("millrace.pools.injected.max-threads=1", "millrace.pools.application.aging=1s")
                .withBean(WantsAPool.class)
                .run(context -> assertThat(output.getAll())
                        .contains("millrace.pools.reprots is set, but nothing uses")
                        .containsOnlyOnce("nothing uses"));
    }

    @Test
    void soAreSettingsForAnExecutorOrSchedulerThatIsTheApplicationsOwn(CapturedOutput output) {
        app("millrace.pools.application.max-threads=4", "millrace.pools.scheduling.max-threads=4")
                .withBean("mine", ThreadPoolTaskScheduler.class)
                .run(context -> assertThat(output)
                        .contains("millrace.pools.application is set, but", "millrace.pools.scheduling is set, but"));
    }

    @Test
    void soAreSettingsThatJobsAndRequestsDoNotObey(CapturedOutput output) {
        app(
                        "millrace.pools.scheduling.queue-capacity=5",
                        "millrace.server.pool=web",
                        "millrace.pools.web.when-full=block")
                .run(context -> assertThat(output)
                        .contains("do not apply to scheduled jobs", "does not apply to requests")
                        .contains("millrace.server.pool is set, but the application starts no web server"));
    }

    @Test
    void soIsACustomizerThatReachesNoPool(CapturedOutput output) {
        ApplicationContextRunner app = app().withBean("idle", TaskPoolCustomizer.class, () -> (name, builder) -> {});
        app.run(context -> assertThat(output).doesNotContain("no effect"));
        app.withBean(TaskPool.class, () -> TaskPool.builder("own").build())
                .run(context -> assertThat(output).contains("TaskPoolCustomizer 'idle' has no effect"));
    }

    private static ScheduledExecutorService plain() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("plain-");
        threads.setDaemon(true);
        return Executors.newSingleThreadScheduledExecutor(threads);
    }

    static class ReportJob {
        final CompletableFuture<String> thread = new CompletableFuture<>();

        @Scheduled(fixedDelay = 3_600_000, scheduler = "reports")
        void run() {
            thread.complete(Apps.thread());
        }
    }

    static class FailingJob {
        final AtomicInteger runs = new AtomicInteger();

        @Scheduled(fixedDelay = 1)
        void run() {
            if (runs.incrementAndGet() < 3) {
                throw new IllegalStateException("on purpose");
            }
        }
    }
}
