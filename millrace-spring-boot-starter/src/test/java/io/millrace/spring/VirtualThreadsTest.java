package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.TaskPool;
import io.millrace.spring.Apps.Job;
import io.millrace.spring.Apps.Work;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.task.SimpleAsyncTaskExecutorCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** With {@code spring.threads.virtual.enabled}. */
@EnabledForJreRange(min = JRE.JAVA_21)
@ExtendWith(OutputCaptureExtension.class)
class VirtualThreadsTest {
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    private static ApplicationContextRunner virtual(String... properties) {
        return app(properties)
                .withPropertyValues("spring.threads.virtual.enabled=true")
                .withBean(MeterRegistry.class, SimpleMeterRegistry::new);
    }

    @Test
    void withNoSettingsBootsThreadsStayAndNoMeterDescribesAPool() {
        virtual().run(context -> {
            assertThat(context.getBean("applicationTaskExecutor")).isInstanceOf(SimpleAsyncTaskExecutor.class);
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            assertThat(meters.getMeters()).isEmpty();

            context.getBean(TaskPool.class);
            assertThat(meters.get("executor.pool.max").gauge().getId().getTag("name"))
                    .isEqualTo("application");
        });
    }

    @Test
    void thePoolsSettingsApplyOnVirtualThreads(CapturedOutput output) {
        virtual("millrace.pools.application.max-threads=4", "millrace.pools.scheduling.max-threads=2")
                .withBean(Job.class)
                .withBean("boots", SimpleAsyncTaskExecutorCustomizer.class, () -> executor -> {})
                .run(context -> {
                    assertThat(context.getBean(Work.class)
                                    .async(() -> Thread.currentThread().toString())
                                    .get())
                            .contains("VirtualThread", "application-worker-");
                    assertThat(context.getBean(Job.class).thread.get()).startsWith("scheduling-worker-");
                    TaskPool pool = pool(context, "application");
                    hold(context, 10, release);
                    until(() -> pool.stats().busyThreads() == 4 && pool.stats().queued() == 6);
                    release.complete(null);
                    assertThat(output).contains("SimpleAsyncTaskExecutorCustomizer 'boots' does not apply");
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
