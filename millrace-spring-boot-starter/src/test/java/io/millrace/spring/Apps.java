package io.millrace.spring;

import static org.awaitility.Awaitility.await;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** A small application without a web server, and the beans that tests add to it. */
final class Apps {
    private Apps() {}

    static ApplicationContextRunner app(String... properties) {
        return withoutScheduling().withUserConfiguration(Scheduling.class).withPropertyValues(properties);
    }

    static ApplicationContextRunner withoutScheduling() {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        MillraceAutoConfiguration.class,
                        TaskExecutionAutoConfiguration.class,
                        TaskSchedulingAutoConfiguration.class))
                .withUserConfiguration(Enabled.class)
                .withBean(Work.class);
    }

    static TaskPool pool(ApplicationContext context, String name) {
        return context.getBean(name + "TaskPool", TaskPool.class);
    }

    static String asyncThread(ApplicationContext context) {
        return context.getBean(Work.class).async(Apps::thread).join();
    }

    /** Submits calls that wait for {@code release}, until one is refused or all are in. Returns their futures. */
    static List<CompletableFuture<?>> hold(ApplicationContext context, int calls, CompletableFuture<?> release) {
        List<CompletableFuture<?>> accepted = new ArrayList<>();
        try {
            while (accepted.size() < calls) {
                accepted.add(context.getBean(Work.class).async(release::join));
            }
        } catch (TaskRejectedException full) {
            // The caller counts what got in.
        }
        return accepted;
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
    static class Enabled {}

    @EnableScheduling
    static class Scheduling {}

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
