package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static io.millrace.spring.Apps.hold;
import static io.millrace.spring.Apps.pool;
import static io.millrace.spring.Apps.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Finding;
import io.millrace.TaskFailure;
import io.millrace.TaskPool;
import io.millrace.spring.Apps.Work;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Handler;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.bridge.SLF4JBridgeHandler;
import org.springframework.aop.interceptor.AsyncUncaughtExceptionHandler;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.scheduling.annotation.Scheduled;

/** {@code @Async} and {@code @Scheduled} methods as tasks of a pool. */
@ExtendWith(OutputCaptureExtension.class)
class AnnotatedMethodsTest {
    private static final String ONE_THREAD = "millrace.pools.application.max-threads=1";
    private static final Logger POOLS_LOG = Logger.getLogger("io.millrace");

    private final Handler bridge = new SLF4JBridgeHandler();
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final List<TaskFailure> failures = new CopyOnWriteArrayList<>();

    /** Whether the pools' log is bridged to the application's depends on which tests ran before. */
    @BeforeEach
    void bridgeThePoolsLog() {
        POOLS_LOG.setUseParentHandlers(false);
        POOLS_LOG.addHandler(bridge);
    }

    @AfterEach
    void letGo() {
        POOLS_LOG.removeHandler(bridge);
        POOLS_LOG.setUseParentHandlers(true);
        release.complete(null);
    }

    private static ApplicationContextRunner orders(String... properties) {
        return app(properties).withBean(OrderService.class);
    }

    private ApplicationContextRunner withHandler(ApplicationContextRunner app) {
        return app.withBean(TaskPoolCustomizer.class, () -> (name, builder) -> builder.onFailure(failures::add));
    }

    private static <T> Callable<T> throwing(String message) {
        return () -> {
            throw new IOException(message);
        };
    }

    @Test
    void aStuckMethodIsFoundByItsName() {
        orders("millrace.pools.application.slow-task-threshold=1ms").run(context -> {
            context.getBean(OrderService.class).reindex(release::join);
            until(() -> pool(context, "application").diagnose().findings().stream()
                    .map(Finding::subject)
                    .anyMatch("OrderService.reindex"::equals));
            release.complete(null);
        });
    }

    @Test
    void eachKindOfMethodThatThrowsCountsAndReachesOnFailureOnce(CapturedOutput output) {
        withHandler(orders("millrace.pools.reports.max-threads=1"))
                .withBean(Jobs.class)
                .run(context -> {
                    OrderService orders = context.getBean(OrderService.class);
                    orders.reindex(throwing("void"));
                    assertThatThrownBy(orders.charge(throwing("read"))::get).hasRootCauseMessage("read");
                    orders.export(throwing("unread"));
                    until(() -> failures.size() == 6);

                    until(() -> pool(context, "application").stats().failed() == 3);
                    until(() -> pool(context, "scheduling").stats().failed() == 2);
                    until(() -> pool(context, "reports").stats().failed() == 1);
                });
        assertThat(failures)
                .extracting(
                        failure -> failure.taskName() + " " + failure.cause().getMessage())
                .containsExactlyInAnyOrder(
                        "OrderService.reindex void",
                        "OrderService.charge read",
                        "OrderService.export unread",
                        "Jobs.outbox delay",
                        "Jobs.settle cron",
                        "Jobs.report named");
        assertThat(output.getAll())
                .containsOnlyOnce("Exception: void")
                .containsOnlyOnce("Exception: delay")
                .containsOnlyOnce("Exception: cron");
    }

    @Test
    void withNoHandlerEachFailureIsLoggedOnceUnlessItsFutureIsRead(CapturedOutput output) {
        orders("millrace.pools.reports.max-threads=1").withBean(Jobs.class).run(context -> {
            OrderService orders = context.getBean(OrderService.class);
            orders.reindex(throwing("void"));
            orders.charge(throwing("unread"));
            CompletableFuture<?> late = orders.charge(throwing("read late"));
            CompletableFuture<?> composed = orders.charge(throwing("composed"));
            CompletableFuture<?> all = CompletableFuture.allOf(orders.charge(() -> {
                release.join();
                throw new IOException("in allOf");
            }));
            release.complete(null);
            until(() -> pool(context, "application").stats().failed() == 5);
            until(() -> pool(context, "scheduling").stats().failed() == 2);
            until(() -> pool(context, "reports").stats().failed() == 1);

            assertThatThrownBy(late::join).hasRootCauseMessage("read late");
            assertThat(all).isCompletedExceptionally();
            assertThat(CompletableFuture.completedFuture(1).thenCompose(one -> composed))
                    .isCompletedExceptionally();
        });
        assertThat(output.getAll())
                .containsOnlyOnce("Exception: void")
                .containsOnlyOnce("Exception: unread")
                .containsOnlyOnce("Exception: delay")
                .containsOnlyOnce("Exception: cron")
                .containsOnlyOnce("Exception: named")
                .doesNotContain("read late", "composed", "in allOf");
    }

    @Test
    void springsOwnHandlerStillGetsTheMethodAndItsFailure(CapturedOutput output) {
        CompletableFuture<String> handled = new CompletableFuture<>();
        orders(ONE_THREAD)
                .withBean(AsyncConfigurer.class, () -> new AsyncConfigurer() {
                    @Override
                    public AsyncUncaughtExceptionHandler getAsyncUncaughtExceptionHandler() {
                        return (failure, method, arguments) ->
                                handled.complete(method.getName() + arguments.length + failure.getMessage());
                    }
                })
                .run(context -> {
                    context.getBean(OrderService.class).reindex(throwing(" handled"));
                    assertThat(handled.get()).isEqualTo("reindex1 handled");
                    until(() -> pool(context, "application").stats().failed() == 1);
                });
        assertThat(output).doesNotContain("IOException");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void futuresBehaveAsSpringsDo(boolean starter) {
        orders("millrace.enabled=" + starter).run(context -> {
            OrderService orders = context.getBean(OrderService.class);
            assertThat(orders.charge(throwing("checked"))
                            .handle((value, failure) -> failure)
                            .get())
                    .isInstanceOf(CompletionException.class)
                    .cause()
                    .isInstanceOf(IOException.class);
            assertThatThrownBy(orders.export(throwing("checked"))::get)
                    .isInstanceOf(ExecutionException.class)
                    .cause()
                    .isInstanceOf(IOException.class);
            assertThat(orders.charge(() -> 1)
                            .thenApplyAsync(one -> Apps.thread())
                            .get())
                    .doesNotStartWith("application-")
                    .doesNotStartWith("task-");

            Interruptible completable = new Interruptible();
            completable.cancel(orders.charge(completable));
            completable.finish.countDown();
            assertThat(completable.interrupted.get()).isFalse();

            Interruptible plain = new Interruptible();
            plain.cancel(orders.export(plain));
            assertThat(plain.interrupted.get()).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void jobsFuturesBehaveAsSpringsDo(boolean starter) {
        app("millrace.enabled=" + starter).run(context -> {
            TaskScheduler scheduler = context.getBean(TaskScheduler.class);
            RuntimeException failure = new IllegalStateException("on purpose");
            Runnable failing = () -> {
                throw failure;
            };
            assertThatThrownBy(scheduler.schedule(failing, Instant.now())::get)
                    .cause()
                    .isSameAs(failure);
            assertThat((Object) scheduler.schedule(failing, history -> null)).isNull();

            AtomicInteger runs = new AtomicInteger();
            Future<?> thrice =
                    scheduler.schedule(runs::incrementAndGet, history -> runs.get() < 3 ? Instant.now() : null);
            until(() -> runs.get() == 3 && thrice.isDone());

            var tomorrow = scheduler.schedule(failing, history -> Instant.now().plus(Duration.ofHours(24)));
            assertThat(tomorrow.getDelay(TimeUnit.HOURS)).isEqualTo(23);
            assertThat(tomorrow.cancel(false)).isTrue();
            assertThat(tomorrow.isCancelled()).isTrue();
        });
    }

    @Test
    void cancellingACallThatWaitsGivesItsPlaceBack() {
        app(ONE_THREAD, "millrace.pools.application.queue-capacity=1").run(context -> {
            hold(context, 1, release);
            until(() -> pool(context, "application").stats().queued() == 0);
            hold(context, 1, release).get(0).cancel(true);
            assertThat(hold(context, 2, release)).hasSize(1);
            release.complete(null);
        });
    }

    @Test
    void sheddingEndsFuturesAndSparesVoidMethods() {
        orders(ONE_THREAD, "millrace.pools.application.shedding-target=1ms")
                .withPropertyValues("millrace.pools.application.shedding-interval=5ms")
                .run(context -> {
                    OrderService orders = context.getBean(OrderService.class);
                    CountDownLatch ran = new CountDownLatch(5);
                    orders.reindex(release::join);
                    for (int i = 0; i < 5; i++) {
                        orders.reindex(() -> {
                            ran.countDown();
                            return null;
                        });
                    }
                    List<Future<Integer>> shed = IntStream.range(0, 4)
                            .<Future<Integer>>mapToObj(
                                    i -> i % 2 == 0 ? orders.charge(() -> i) : orders.export(() -> i))
                            .toList();

                    for (Future<Integer> future : shed) {
                        assertThatThrownBy(future::get).hasCauseInstanceOf(TimeoutException.class);
                    }
                    release.complete(null);
                    ran.await();
                });
    }

    @Test
    void aViewsTimeoutsEndFutures() {
        orders(ONE_THREAD).withUserConfiguration(Views.class).run(context -> {
            OrderService orders = context.getBean(OrderService.class);
            Interruptible slow = new Interruptible();
            assertThatThrownBy(orders.briefly(slow)::get).hasCauseInstanceOf(TimeoutException.class);
            assertThat(slow.interrupted.get()).isTrue();

            context.getBean(Work.class).async(release::join);
            assertThatThrownBy(orders.promptly()::get).hasCauseInstanceOf(TimeoutException.class);
            release.complete(null);
        });
    }

    @Test
    void aDiscardedCallsFutureIsCancelled() {
        app(ONE_THREAD, "millrace.pools.application.queue-capacity=0", "millrace.pools.application.when-full=discard")
                .run(context -> {
                    assertThat(hold(context, 2, release).get(1)).isCancelled();
                    release.complete(null);
                });
    }

    private static final class Interruptible implements Callable<Boolean> {
        final CountDownLatch started = new CountDownLatch(1);
        final CountDownLatch finish = new CountDownLatch(1);
        final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();

        @Override
        public Boolean call() {
            started.countDown();
            try {
                finish.await();
                return interrupted.complete(Thread.interrupted());
            } catch (InterruptedException interrupt) {
                return interrupted.complete(true);
            }
        }

        void cancel(Future<?> future) throws InterruptedException {
            started.await();
            assertThat(future.cancel(true)).isTrue();
        }
    }

    static class Views {
        @Bean
        Executor brief(TaskPool pool) {
            return pool.withRunTimeout(Duration.ofMillis(20));
        }

        @Bean
        Executor prompt(TaskPool pool) {
            return pool.withQueueTimeout(Duration.ofMillis(20));
        }
    }

    static class OrderService {
        @Async
        public void reindex(Callable<?> work) throws Exception {
            work.call();
        }

        @Async
        public <T> CompletableFuture<T> charge(Callable<T> work) {
            try {
                return CompletableFuture.completedFuture(work.call());
            } catch (Exception failure) {
                return CompletableFuture.failedFuture(failure);
            }
        }

        @Async
        public <T> Future<T> export(Callable<T> work) {
            return charge(work);
        }

        @Async("brief")
        public <T> CompletableFuture<T> briefly(Callable<T> work) {
            return charge(work);
        }

        @Async("prompt")
        public CompletableFuture<String> promptly() {
            return CompletableFuture.completedFuture("ran");
        }
    }

    static class Jobs {
        private final AtomicInteger settled = new AtomicInteger();

        @Scheduled(fixedDelay = 3_600_000)
        void outbox() {
            throw new IllegalStateException("delay");
        }

        @Scheduled(cron = "* * * * * *")
        void settle() {
            if (settled.incrementAndGet() == 1) {
                throw new IllegalStateException("cron");
            }
        }

        @Scheduled(fixedRate = 3_600_000, scheduler = "reports")
        void report() {
            throw new IllegalStateException("named");
        }
    }
}
