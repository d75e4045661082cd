package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.spring.Apps.Work;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

@ExtendWith(OutputCaptureExtension.class)
class ShutdownTest {
    /** Far beyond the tests' timeout, so that a shutdown that waits it out fails. */
    private static final String LONG_GRACE = "millrace.shutdown-grace=1h";

    private final List<String> events = new CopyOnWriteArrayList<>();

    @Test
    void queuedWorkAndWhatItHandsOnFinishBeforeBeansAreDestroyed() {
        app(LONG_GRACE, "millrace.pools.application.max-threads=1", "millrace.pools.reports.max-threads=1")
                .withBean(DisposableBean.class, () -> () -> events.add("destroyed"))
                .run(context -> {
                    Work work = context.getBean(Work.class);
                    CompletableFuture<Void> release = new CompletableFuture<>();
                    work.async(release::join);
                    work.async(() -> work.report(() -> work.async(() -> events.add("handed on twice"))));

                    Thread closing = closeUntilItWaits(context.getSourceApplicationContext());
                    release.complete(null);
                    closing.join();

                    assertThat(events).containsExactly("handed on twice", "destroyed");
                });
    }

    @Test
    void timersDoNotHoldItUp() {
        app(LONG_GRACE).withBean(Yearly.class).run(context -> {
            TaskPool pool = pool(context, "application");
            Future<?> tomorrow = pool.schedule(() -> {}, 1, TimeUnit.DAYS);
            assertThat(pool(context, "scheduling").stats().pendingTimers()).isOne();

            context.close();

            assertThat(pool.isTerminated()).isTrue();
            assertThat(tomorrow).isCancelled();
        });
    }

    @Test
    void whatOutlastsTheGraceIsInterruptedAndLogged(CapturedOutput output) {
        app("spring.lifecycle.timeout-per-shutdown-phase=20ms", "millrace.pools.application.max-threads=1")
                .run(context -> {
                    TaskPool pool = pool(context, "application");
                    CountDownLatch started = new CountDownLatch(1);
                    Future<?> endless = pool.submit(() -> {
                        started.countDown();
                        return new CountDownLatch(1).await(1, TimeUnit.DAYS);
                    });
                    Future<?> behind = pool.submit(() -> {});
                    List<CompletableFuture<?>> methods = Apps.hold(context, 2, new CompletableFuture<>());
                    started.await();

                    context.close();

                    until(endless::isDone);
                    assertThat(behind).isCancelled();
                    assertThat(methods).allMatch(CompletableFuture::isCancelled);
                    assertThat(output).contains("application did not drain", "never started", "Work.async (2)");
                });
    }

    @Test
    void aTaskMayCloseTheContext() {
        app(LONG_GRACE).run(context -> {
            TaskPool pool = pool(context, "application");
            pool.submit(context::close).get();
            assertThat(pool.awaitTermination(60, TimeUnit.SECONDS)).isTrue();
        });
    }

    @Test
    void aStoppedContextHoldsTasksUntilItStartsAgainOrCloses() {
        app(LONG_GRACE).run(context -> {
            TaskPool pool = pool(context, "application");
            context.stop();
            assertThat(pool.isPaused()).isTrue();
            Future<String> held = pool.submit(() -> "ran");
            context.start();
            assertThat(held.get()).isEqualTo("ran");

            context.stop();
            Future<String> last = pool.submit(() -> "ran");
            context.close();
            assertThat(last.get()).isEqualTo("ran");
            assertThat(pool.isTerminated()).isTrue();
        });
    }

    @Test
    void stoppingWaitsForTheTasksThatRun() {
        app(LONG_GRACE).run(context -> {
            CompletableFuture<Void> release = new CompletableFuture<>();
            context.getBean(Work.class).async(() -> {
                events.add("started");
                release.join();
                return events.add("ended");
            });
            until(() -> !events.isEmpty());
            Thread stopping = new Thread(() -> {
                context.stop();
                events.add("stopped");
            });
            stopping.start();
            until(() -> stopping.getState() == Thread.State.TIMED_WAITING || !stopping.isAlive());
            release.complete(null);
            stopping.join();

            assertThat(events).containsExactly("started", "ended", "stopped");
        });
    }

    @Test
    void aBeanThatIsBeingDestroyedCanStillCallAnAsyncMethod() {
        for (boolean starter : new boolean[] {false, true}) {
            events.clear();
            app(LONG_GRACE, "millrace.enabled=" + starter)
                    .withBean(Farewell.class, events)
                    .run(context -> Apps.asyncThread(context));
            assertThat(events).containsExactly("said");
        }
    }

    @Test
    void bootsAwaitTerminationPeriodIsTheGrace(CapturedOutput output) {
        app(
                        "spring.lifecycle.timeout-per-shutdown-phase=1h",
                        "spring.task.execution.shutdown.await-termination=true",
                        "spring.task.execution.shutdown.await-termination-period=20ms")
                .run(context ->
                        pool(context, "application").submit(() -> new CountDownLatch(1).await(1, TimeUnit.DAYS)));
        assertThat(output).contains("application did not drain within its grace of 20ms");
    }

    @Test
    void aUsersPoolObeysTheGraceThoughItsTaskIgnoresInterrupts(CapturedOutput output) {
        CompletableFuture<Void> release = new CompletableFuture<>();
        try {
            app("millrace.shutdown-grace=20ms")
                    .withUserConfiguration(OwnPool.class)
                    .run(context -> {
                        context.getBean(Work.class).async(() -> events.add("started") && release.join() == null);
                        until(() -> !events.isEmpty());
                    });
            assertThat(output).contains("own did not drain", "interrupted: task 'Work.async'");
        } finally {
            release.complete(null);
        }
    }

    @Test
    void aFailureWhileTheJvmExitsReachesTheApplicationsLog(@TempDir Path directory) throws Exception {
        Path log = directory.resolve("application.log");
        Process jvm = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Exiting.class.getName(),
                        "--logging.config=classpath:logback-file.xml",
                        "--logging.file.name=" + log)
                .redirectErrorStream(true)
                .start();
        String said = new String(jvm.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

        assertThat(jvm.waitFor()).as(said).isZero();
        assertThat(Files.readString(log)).as(said).containsOnlyOnce("IllegalStateException: during the drain");
        assertThat(said).containsOnlyOnce("IllegalStateException: during the drain");
    }

    @Test
    void aFailedStartLeavesNoPoolRunning() {
        app("millrace.pools.application.min-threads=1")
                .withBean("saboteur", Saboteur.class)
                .run(context -> {
                    assertThat(context).hasFailed();
                    assertThat(Saboteur.pool.isTerminated()).isTrue();
                });
    }

    @Test
    void aStartThatFailsLateDrainsBeforeBeansAreDestroyed() {
        app(LONG_GRACE).withBean(PortInUse.class, events).run(context -> {
            assertThat(context).hasFailed();
            assertThat(events).containsExactly("destroyed with the pool TERMINATED");
        });
    }

    @Test
    void aFutureThatOutlastsTheGraceInAUsersPoolIsCancelled() {
        app("millrace.shutdown-grace=20ms")
                .withBean(
                        TaskPool.class, () -> TaskPool.builder("own").threads(1).build())
                .run(context -> {
                    TaskPool pool = context.getBean(TaskPool.class);
                    Future<?> endless = pool.submit(() -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
                    FutureTask<Integer> executed = new FutureTask<>(() -> 1);
                    pool.execute(executed);
                    Future<Integer> submitted = context.getBean(PoolBeans.APPLICATION_EXECUTOR, AsyncTaskExecutor.class)
                            .submit(() -> 1);

                    context.close();

                    until(endless::isDone);
                    assertThat(executed).isCancelled();
                    assertThat(submitted).isCancelled();
                });
    }

    private static Thread closeUntilItWaits(ConfigurableApplicationContext context) {
        Thread closing = new Thread(context::close);
        closing.start();
        until(() -> closing.getState() == Thread.State.TIMED_WAITING);
        return closing;
    }

    /** Its task fails once java.util.logging has removed its handlers, which it does as the JVM exits. */
    @ImportAutoConfiguration(MillraceAutoConfiguration.class)
    static class Exiting {
        public static void main(String[] args) {
            new SpringApplicationBuilder(Exiting.class)
                    .web(WebApplicationType.NONE)
                    .run(args)
                    .getBean(TaskPool.class)
                    .execute(() -> {
                        while (Logger.getLogger("").getHandlers().length > 0) {
                            Thread.yield();
                        }
                        throw new IllegalStateException("during the drain");
                    });
            System.exit(0);
        }
    }

    static class OwnPool {
        @Bean
        TaskPool own() {
            return TaskPool.builder("own").build();
        }
    }

    record Farewell(List<String> events, Work work, ThreadPoolTaskExecutor executor) implements DisposableBean {
        @Override
        public void destroy() {
            work.async(() -> events.add("said")).join();
        }
    }

    static class Yearly {
        @Scheduled(cron = "0 0 0 29 2 *")
        void run() {}
    }

    /** Starts after the pools, as a web server does. */
    record PortInUse(List<String> events, TaskPool pool) implements SmartLifecycle, DisposableBean {
        @Override
        public void start() {
            throw new IllegalStateException("on purpose");
        }

        @Override
        public void stop() {}

        @Override
        public boolean isRunning() {
            return false;
        }

        @Override
        public void destroy() {
            events.add("destroyed with the pool " + (pool.isPaused() ? "paused" : pool.state()));
        }
    }

    static class Saboteur {
        static volatile TaskPool pool;

        @SuppressWarnings("StaticAssignmentInConstructor") // The bean never comes to exist.
        Saboteur(TaskPool injected) {
            pool = injected;
            throw new IllegalStateException("on purpose");
        }
    }
}
