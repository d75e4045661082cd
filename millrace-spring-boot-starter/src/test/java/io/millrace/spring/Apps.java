package io.millrace.spring;

import static org.awaitility.Awaitility.await;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** A small application without a web server, and the beans that tests add to it. */
final class Apps {
    private Apps() {}

    static ApplicationContextRunner app(String... properties) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        MillraceAutoConfiguration.class,
                        TaskExecutionAutoConfiguration.class,
                        TaskSchedulingAutoConfiguration.class))
                .withUserConfiguration(Enabled.class)
                .withBean(Work.class)
                .withPropertyValues(properties);
    }

    static TaskPool pool(ApplicationContext context, String name) {
        return context.getBean(name + "TaskPool", TaskPool.class);
    }

    static String asyncThread(ApplicationContext context) {
        return context.getBean(Work.class).async(Apps::thread).join();
    }

    static String thread() {
        return Thread.currentThread().getName();
    }

    static void until(Callable<Boolean> condition) {
        await().pollInSameThread()
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }

    @EnableAsync
    @EnableScheduling
    static class Enabled {}

    static class Work {
        @Async
        public <T> CompletableFuture<T> async(Supplier<T> work) {
            return CompletableFuture.completedFuture(work.get());
        }

        @Async("reports")
        public <T> CompletableFuture<T> report(Supplier<T> work) {
            return CompletableFuture.completedFuture(work.get());
        }
    }

    static class Job {
        final CompletableFuture<String> thread = new CompletableFuture<>();

        @Scheduled(fixedDelay = 3_600_000)
        void run() {
            thread.complete(thread());
        }
    }
}
