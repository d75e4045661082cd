package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.TaskGroup;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.Logger;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.MDC;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.AsyncUncaughtExceptionHandler;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.Scheduled;

@ExtendWith(OutputCaptureExtension.class)
class TaskOptionsTest {
    private static final Logger POOLS_LOG = Logger.getLogger("io.millrace");

    private final Handler bridge = new SLF4JBridgeHandler();
    private final List<String> starts = new CopyOnWriteArrayList<>();
    private final List<Throwable> handled = new CopyOnWriteArrayList<>();

    public record Order(@Nullable String id, @Nullable String customer) {}

    static class Calls {
        @Async
        @TaskOptions(group = "${which:db}", priority = Priority.HIGH)
        public void placed() {}

        @Async
        @TaskOptions(group = "pdf")
        public CompletableFuture<String> elsewhere() {
            return CompletableFuture.completedFuture(Apps.thread());
        }

        @Async("db")
        public void qualified() {}

        @Async
        @TaskOptions(group = "db", key = "#order.id", tenant = "#p0.customer()")
        public CompletableFuture<?> keyed(Order order, Callable<?> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        @Async
        @TaskOptions(attempts = 3, backoff = "1ms", retryOn = IOException.class)
        public CompletableFuture<?> retried(Callable<?> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        @Async
        @TaskOptions(attempts = 3, maxBackoff = "1ms")
        public void retriedWithNoFuture(Callable<?> work) throws Exception {
            work.call();
        }

        @Async
        @TaskOptions(group = "db", queueTimeout = "1ms")
        public CompletableFuture<?> impatient() {
            return CompletableFuture.completedFuture(1);
        }

        @Async
        @TaskOptions(runTimeout = "10ms")
        public void hangs() throws InterruptedException {
            new CountDownLatch(1).await();
        }
    }

    @BeforeEach
    void bridgeThePoolsLog() {
        POOLS_LOG.setUseParentHandlers(false);
        POOLS_LOG.addHandler(bridge);
    }

    @AfterEach
    void restoreThePoolsLog() {
        POOLS_LOG.removeHandler(bridge);
        POOLS_LOG.setUseParentHandlers(true);
    }

    private ApplicationContextRunner grouped() {
        TaskListener listener = new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                starts.add(task.taskName() + " " + task.groupName().orElse("-") + " " + task.priority());
            }
        };
        return app("millrace.pools.application.groups.db.limit=4", "millrace.pools.reports.groups.pdf.limit=1")
                .withBean("listening", TaskPoolCustomizer.class, () -> (name, builder) -> builder.listener(listener))
                .withBean(
                        ThreadPoolTaskSchedulerCustomizer.class,
                        () -> scheduler -> scheduler.setErrorHandler(handled::add))
                .withBean(AsyncConfigurer.class, () -> new AsyncConfigurer() {
                    @Override
                    public AsyncUncaughtExceptionHandler getAsyncUncaughtExceptionHandler() {
                        return (failure, method, arguments) -> handled.add(failure);
                    }
                })
                .withBean(Calls.class);
    }

    private static Callable<String> failing(int times) {
        AtomicInteger attempts = new AtomicInteger();
        return () -> {
            if (attempts.incrementAndGet() <= times) {
                throw new IOException("attempt " + attempts.get());
            }
            return "attempt " + attempts.get();
        };
    }

    @Test
    void aMethodRunsInItsGroupOnWhicheverPoolHasIt() {
        grouped().run(context -> {
            Calls calls = context.getBean(Calls.class);
            calls.placed();
            calls.qualified();
            assertThat(calls.elsewhere().get()).startsWith("reports-worker-");
            until(() -> starts.size() == 3);
            assertThat(starts)
                    .containsExactlyInAnyOrder(
                            "Calls.placed db HIGH", "Calls.qualified db NORMAL", "Calls.elsewhere pdf NORMAL");
        });
    }

    @Test
    void theKeyAndTheTenantComeFromTheArguments() {
        grouped().run(context -> {
            Calls calls = context.getBean(Calls.class);
            CompletableFuture<Object> release = new CompletableFuture<>();
            var first = calls.keyed(new Order("1", "acme"), release::get);
            var behind = calls.keyed(new Order("1", "acme"), release::isDone);
            assertThat(calls.keyed(new Order("2", null), () -> "passes").get()).isEqualTo("passes");
            assertThat(pool(context, "application").group("db").activeTenants()).isEqualTo(1);
            release.complete("released");
            assertThat(first.get()).isEqualTo("released");
            assertThat(behind.get()).isEqualTo(true);
            assertThatThrownBy(() -> calls.keyed(new Order(null, "acme"), () -> 1))
                    .hasMessageContaining("key of this call of Calls.keyed is null");
        });
    }

    @Test
    void aFutureEndsWithTheLastAttempt(CapturedOutput output) {
        grouped().run(context -> {
            Calls calls = context.getBean(Calls.class);
            assertThat(calls.retried(failing(2)).get()).isEqualTo("attempt 3");
            assertThatThrownBy(() -> calls.retried(failing(9)).get())
                    .cause()
                    .hasMessage("attempt 3")
                    .satisfies(last -> assertThat(last.getSuppressed()).hasSize(2));
            assertThatThrownBy(() -> calls.retried(() -> List.of().get(0)).get())
                    .hasCauseInstanceOf(IndexOutOfBoundsException.class);
            assertThat(starts).hasSize(7);
        });
        assertThat(output).doesNotContain("nobody read");
    }

    @Test
    void aLastFailureThatNobodyReadsIsLoggedOnce(CapturedOutput output) {
        grouped().run(context -> {
            until(context.getBean(Calls.class).retried(failing(9))::isDone);
        });
        assertThat(output.toString()).containsOnlyOnce("nobody read").contains("Calls.retried");
    }

    @Test
    void aFailureThatIsReadLateIsNotLogged(CapturedOutput output) {
        grouped().run(context -> {
            var call = context.getBean(Calls.class).retried(failing(9));
            until(call::isDone);
            assertThatThrownBy(call::join).hasCauseInstanceOf(IOException.class);
        });
        assertThat(output).doesNotContain("nobody read");
    }

    @Test
    void theHandlersGetOnlyTheLastFailure() {
        List<Throwable> reported = new CopyOnWriteArrayList<>();
        grouped()
                .withBean(
                        TaskPoolCustomizer.class,
                        () -> (name, builder) -> builder.onFailure(failure -> reported.add(failure.cause())))
                .run(context -> {
                    context.getBean(Calls.class).retriedWithNoFuture(failing(2));
                    context.getBean(Calls.class).retriedWithNoFuture(failing(9));
                    until(() -> starts.size() == 6 && !handled.isEmpty());
                });
        assertThat(handled)
                .singleElement()
                .isInstanceOf(IOException.class)
                .hasFieldOrPropertyWithValue("message", "attempt 3");
        assertThat(reported).isEqualTo(handled);
    }

    @Test
    void eachAttemptGoesThroughTheMethodsOtherAdviceInTheCallersContext() {
        grouped().run(context -> {
            List<String> advised = new CopyOnWriteArrayList<>();
            Calls calls = context.getBean(Calls.class);
            ((Advised) calls).addAdvice((MethodInterceptor) call -> {
                advised.add(MDC.get("user"));
                return call.proceed();
            });
            try (MDC.MDCCloseable user = MDC.putCloseable("user", "ann")) {
                calls.retried(failing(2)).get();
            }
            assertThat(advised).containsExactly("ann", "ann", "ann");
        });
    }

    @Test
    void timeoutsReachTheFutureOrTheHandler() {
        grouped().run(context -> {
            pool(context, "application").group("db").pause();
            assertThatThrownBy(() -> context.getBean(Calls.class).impatient().get())
                    .hasCauseInstanceOf(TimeoutException.class);
            context.getBean(Calls.class).hangs();
            until(() -> !handled.isEmpty());
        });
        assertThat(handled).singleElement().isInstanceOf(TimeoutException.class);
    }

    @TaskOptions(group = "db", attempts = 2, backoff = "1ms")
    static class Jobs {
        final Callable<String> work = failing(3);
        final CompletableFuture<String> succeeded = new CompletableFuture<>();

        @Scheduled(fixedDelay = 1)
        void poll() throws Exception {
            succeeded.complete(work.call());
        }
    }

    @Test
    void eachRunOfAJobHasItsOwnAttemptsInItsGroup() {
        grouped().withBean(Jobs.class).run(context -> {
            assertThat(context.getBean(Jobs.class).succeeded.get()).isEqualTo("attempt 4");
            assertThat(handled).singleElement().hasFieldOrPropertyWithValue("message", "attempt 2");
            assertThat(starts).contains("Jobs.poll db NORMAL");
        });
    }

    static class Cron {
        final AtomicInteger runs = new AtomicInteger();

        @Scheduled(cron = "* * * * * *")
        @Scheduled(fixedRate = 5)
        @TaskOptions(group = "db", queueTimeout = "200ms")
        void tick() {
            runs.incrementAndGet();
        }
    }

    @Test
    void aJobGoesOnAfterARunHasExpiredOrBeenCancelled() {
        grouped().withBean(Cron.class).run(context -> {
            TaskGroup db = pool(context, "application").group("db");
            db.pause();
            until(() -> db.cancelWaiting() > 0);
            until(() -> handled.stream().anyMatch(TimeoutException.class::isInstance));
            AtomicInteger runs = context.getBean(Cron.class).runs;
            int before = runs.get();
            db.resume();
            until(() -> runs.get() > before + 2);
        });
    }
}
