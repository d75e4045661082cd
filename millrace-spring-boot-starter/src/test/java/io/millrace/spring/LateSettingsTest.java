package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.asyncThread;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.spring.Apps.Work;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** An application that injects Boot's executor or scheduler, and configures it when it is already running. */
class LateSettingsTest {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void initializingAgainAppliesANewQueueCapacity(boolean starter) {
        app("millrace.enabled=" + starter).run(context -> {
            ThreadPoolTaskExecutor executor = context.getBean(ThreadPoolTaskExecutor.class);
            executor.setCorePoolSize(2);
            executor.setMaxPoolSize(2);
            executor.setQueueCapacity(3);
            executor.initialize();

            CompletableFuture<Void> release = new CompletableFuture<>();
            try {
                assertThat(hold(context, 20, release)).hasSize(5);
            } finally {
                release.complete(null);
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anExecutorThatWasShutDownWorksOnceItIsInitializedAgain(boolean starter) {
        app("millrace.enabled=" + starter).run(context -> {
            ThreadPoolTaskExecutor executor = context.getBean(ThreadPoolTaskExecutor.class);
            assertThat(asyncThread(context)).startsWith(executor.getThreadNamePrefix());
            executor.shutdown();
            until(executor.getThreadPoolExecutor()::isTerminated);
            executor.setCorePoolSize(2);
            executor.initialize();

            assertThat(context.getBean(Work.class).async(() -> "ran").get()).isEqualTo("ran");
            var restarted = executor.getThreadPoolExecutor();
            context.close();
            assertThat(restarted.isShutdown()).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void soDoesAScheduler(boolean starter) {
        app("millrace.enabled=" + starter).run(context -> {
            ThreadPoolTaskScheduler scheduler = context.getBean(ThreadPoolTaskScheduler.class);
            scheduler.shutdown();
            scheduler.initialize();

            CompletableFuture<String> job = new CompletableFuture<>();
            scheduler.schedule(() -> job.complete("ran"), Instant.now()).get();
            assertThat(job).isCompletedWithValue("ran");
        });
    }

    @Test
    void theGraceIsThePeriodThatWasSetLast() {
        app().run(context -> {
            for (var executor :
                    context.getBeansOfType(ExecutorConfigurationSupport.class).values()) {
                executor.setWaitForTasksToCompleteOnShutdown(true);
                executor.setAwaitTerminationSeconds(120);
            }
            PoolRegistry registry = context.getBean(PoolRegistry.class);
            assertThat(registry.members())
                    .hasSize(2)
                    .allSatisfy(
                            member -> assertThat(registry.drain().grace(member)).isEqualTo(Duration.ofMinutes(2)));
        });
    }
}
