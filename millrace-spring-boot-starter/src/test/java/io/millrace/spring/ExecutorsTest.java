package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.asyncThread;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.spring.Apps.Job;
import io.millrace.spring.Apps.Work;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Which thread runs {@code @Async} and {@code @Scheduled}, and which bean is injected. */
@ExtendWith(OutputCaptureExtension.class)
class ExecutorsTest {
    private static final String OURS = "application-worker-";

    record Injected(TaskPool pool, @Qualifier("reports") TaskPool named, Executor executor) {}

    record WantsAnExecutor(Executor executor) {}

    @Test
    void withNoConfigurationAsyncAndScheduledRunOnTheDefaultPool() {
        app().withBean(Job.class).run(context -> {
            assertThat(asyncThread(context)).startsWith(OURS);
            assertThat(context.getBean(Job.class).thread.get()).startsWith(OURS);
            assertThat(context.getBean(TaskPool.class).config().name()).isEqualTo("application");
            assertThat(context.getBean("taskExecutor")).isSameAs(context.getBean("applicationTaskExecutor"));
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
                    assertThat(injected.executor()).isSameAs(context.getBean("applicationTaskExecutor"));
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
            assertThat(pool(context, "application").stats().failed()).isZero();
        });
    }

    @Test
    void itBacksOffForTheUsersTaskExecutor() {
        app().withBean("mine", ThreadPoolTaskExecutor.class)
                .withBean(WantsAnExecutor.class)
                .withBean(Job.class)
                .run(context -> {
                    assertThat(context).doesNotHaveBean("applicationTaskExecutor");
                    assertThat(asyncThread(context)).startsWith("mine-");
                    assertThat(context.getBean(WantsAnExecutor.class).executor())
                            .isSameAs(context.getBean("mine"));
                    assertThat(context.getBean(Job.class).thread.get()).startsWith(OURS);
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

    @Test
    void aPlainExecutorUnderOneOfSpringsNamesRunsAsync() {
        for (String name : new String[] {"taskExecutor", "applicationTaskExecutor"}) {
            app().withBean(name, ExecutorService.class, ExecutorsTest::plain)
                    .run(context -> assertThat(asyncThread(context)).startsWith("plain-"));
        }
    }

    @Test
    void executorsThatSpringWouldNotUseDoNotLeaveAsyncOnAThreadPerCall() {
        app().withBean("mine", ExecutorService.class, ExecutorsTest::plain)
                .withBean(WantsAnExecutor.class)
                .run(context -> {
                    assertThat(asyncThread(context)).startsWith(OURS);
                    assertThat(context.getBean(WantsAnExecutor.class).executor())
                            .isSameAs(context.getBean("mine"));
                });
        app().withBean("one", ThreadPoolTaskExecutor.class)
                .withBean("other", ThreadPoolTaskExecutor.class)
                .run(context -> assertThat(asyncThread(context)).startsWith(OURS));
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
    void bootsSettingsThatNoLongerApplyAreNamed(CapturedOutput output) {
        app("spring.task.execution.pool.max-size=4")
                .run(context -> assertThat(output).contains("spring.task.execution.pool.max-size does not apply"));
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
