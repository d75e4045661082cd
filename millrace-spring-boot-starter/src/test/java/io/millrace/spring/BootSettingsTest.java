package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.asyncThread;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.spring.Apps.Job;
import io.millrace.spring.Apps.Work;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.task.ThreadPoolTaskExecutorCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Boot's properties, customizers and classes. A test with a parameter {@code starter} also runs on Boot's own beans. */
class BootSettingsTest {
    private static final String POOL = "spring.task.execution.pool.";

    private final CompletableFuture<Void> release = new CompletableFuture<>();

    private static ThreadPoolTaskExecutor executor(ApplicationContext context) {
        return context.getBean(ThreadPoolTaskExecutor.class);
    }

    private static ApplicationContextRunner oneAndOne(boolean starter, RejectedExecutionHandler handler) {
        return app("millrace.enabled=" + starter, POOL + "core-size=1", POOL + "max-size=1", POOL + "queue-capacity=1")
                .withBean(
                        ThreadPoolTaskExecutorCustomizer.class,
                        () -> executor -> executor.setRejectedExecutionHandler(handler));
    }

    private void whileHeld(ApplicationContextRunner app, Consumer<ApplicationContext> test) {
        app.run(context -> {
            try {
                test.accept(context);
            } finally {
                release.complete(null);
            }
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # settings                                  | calls | running | waiting
            keep-alive=60s                              | 100   | 8       | 92
            core-size=3                                 | 100   | 3       | 97
            core-size=3; max-size=50                    | 100   | 3       | 97
            core-size=0                                 | 5     | 1       | 4
            core-size=1; max-size=9; queue-capacity=10  | 11    | 1       | 10
            core-size=5; max-size=9; queue-capacity=10  | 12    | 5       | 7
            core-size=5; max-size=9; queue-capacity=10  | 100   | 9       | 10
            core-size=2; max-size=6; queue-capacity=0   | 100   | 6       | 0
            core-size=4; allow-core-thread-timeout=false | 10   | 4       | 6
            """)
    void asManyRunAndWaitAsOnBootsExecutor(String settings, int calls, int running, int waiting) {
        for (boolean starter : new boolean[] {false, true}) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            app("millrace.enabled=" + starter)
                    .withPropertyValues((POOL + settings.replace("; ", ";" + POOL)).split(";"))
                    .run(context -> {
                        ThreadPoolTaskExecutor executor = executor(context);
                        try {
                            assertThat(executor.getPoolSize()).isZero();
                            assertThat(hold(context, calls, done)).hasSize(running + waiting);
                            until(() -> executor.getActiveCount() == running && executor.getQueueSize() == waiting);
                            assertThat(executor.getPoolSize()).isEqualTo(running);
                        } finally {
                            done.complete(null);
                        }
                    });
        }
    }

    @ParameterizedTest
    @CsvSource({"false, 1", "true, 1", "false, 3", "true, 3"})
    void asManyJobsRunAtOnceAsOnBootsScheduler(boolean starter, int size) {
        String property = size == 1 ? "unrelated=1" : "spring.task.scheduling.pool.size=" + size;
        whileHeld(app("millrace.enabled=" + starter, property), context -> {
            ThreadPoolTaskScheduler scheduler = context.getBean(ThreadPoolTaskScheduler.class);
            for (int i = 0; i < 5; i++) {
                scheduler.schedule(release::join, Instant.now());
            }
            until(() -> scheduler.getActiveCount() == size
                    && scheduler.getScheduledThreadPoolExecutor().getQueue().size() == 5 - size);
            assertThat(scheduler.getPoolSize()).isEqualTo(size);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threadsHaveTheNamesThatWereAskedFor(boolean starter) {
        app("millrace.enabled=" + starter, "spring.task.execution.thread-name-prefix=mail-")
                .withPropertyValues("spring.task.scheduling.thread-name-prefix=cron-")
                .withBean(Job.class)
                .run(context -> {
                    assertThat(asyncThread(context)).isEqualTo("mail-1");
                    assertThat(context.getBean(Job.class).thread.get()).isEqualTo("cron-1");
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCustomizersCallerRunsPolicyHolds(boolean starter) {
        whileHeld(oneAndOne(starter, new ThreadPoolExecutor.CallerRunsPolicy()), context -> {
            hold(context, 2, release);
            assertThat(asyncThread(context)).isEqualTo(Apps.thread());
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void soDoesAHandlerThatWaitsForRoom(boolean starter) {
        RejectedExecutionHandler waiting = (task, executor) -> {
            release.complete(null);
            try {
                executor.getQueue().put(task);
            } catch (InterruptedException interrupted) {
                throw new IllegalStateException(interrupted);
            }
        };
        whileHeld(oneAndOne(starter, waiting), context -> {
            hold(context, 2, release);
            assertThat(asyncThread(context)).isNotEqualTo(Apps.thread());
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCustomizersErrorHandlerGetsWhatJobsThrow(boolean starter) {
        List<Throwable> handled = new CopyOnWriteArrayList<>();
        RuntimeException failure = new IllegalStateException("on purpose");
        app("millrace.enabled=" + starter)
                .withBean(
                        ThreadPoolTaskSchedulerCustomizer.class,
                        () -> scheduler -> scheduler.setErrorHandler(handled::add))
                .run(context -> {
                    Runnable failing = () -> {
                        throw failure;
                    };
                    assertThat(context.getBean(ThreadPoolTaskScheduler.class)
                                    .schedule(failing, Instant.now())
                                    .get())
                            .isNull();
                    assertThat(handled).containsExactly(failure);
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theExecutorCanBeResizedAndShutDownAsBefore(boolean starter) {
        whileHeld(app("millrace.enabled=" + starter), context -> {
            ThreadPoolTaskExecutor executor = executor(context);
            hold(context, 20, release);
            executor.setCorePoolSize(12);
            until(() -> executor.getActiveCount() == 12 && executor.getQueueSize() == 8);
            assertThat(executor.getThreadPoolExecutor().getCorePoolSize()).isEqualTo(12);

            executor.initiateShutdown();
            assertThatThrownBy(() -> executor.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
            release.complete(null);
            until(executor.getThreadPoolExecutor()::isTerminated);
            assertThat(executor.getThreadPoolExecutor().getCompletedTaskCount()).isEqualTo(20);
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            core-size=3 | max-threads=20    | threads 0..20, eager(), unbounded, reject()
            core-size=3 | queue-capacity=5  | threads 0..3, queueCapacity 5, reject()
            core-size=3 | min-threads=5     | threads 5..5
            core-size=3 | block-timeout=1s  | block(1s)
            max-size=50 | sizing=adaptive   | threads 0..50, adaptive()
            """)
    void millracesSettingsWin(String boots, String ours, String expected) {
        app(POOL + boots, "millrace.pools.application." + ours)
                .run(context -> assertThat(pool(context, "application").config().toString())
                        .contains(expected.split(", ")));
    }

    @Test
    void onePropertyTurnsOnSelfSizing() {
        whileHeld(app("millrace.pools.application.sizing=adaptive"), context -> {
            assertThat(pool(context, "application").config().maxThreads()).isGreaterThanOrEqualTo(256);
            hold(context, 12, release);
            until(() -> executor(context).getActiveCount() == 12);
        });
    }

    @Test
    void aFullNamedPoolRefusesToo() {
        whileHeld(app("millrace.pools.reports.max-threads=1", "millrace.pools.reports.queue-capacity=0"), context -> {
            Work work = context.getBean(Work.class);
            work.report(release::join);
            assertThatThrownBy(() -> work.report(release::join))
                    .isInstanceOf(TaskRejectedException.class)
                    .hasMessageContaining("Work.report");
        });
    }
}
