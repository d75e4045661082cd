package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.Priority.NORMAL;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.SimpleFormatter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 3: no failure is silent. */
class FailureReportingTest extends ContractTest {
    private final RuntimeException boom = new IllegalStateException("boom");

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void whatAnExecutedTaskThrowsIsReportedOnce(Config config) {
        TaskPool pool = pools.create(config);
        pool.withName("import").withPriority(LOW).execute(throwing(boom));
        TaskFailure failure = pools.takeFailure();
        assertThat(failure.kind()).isEqualTo(TaskFailure.Kind.THROWN);
        assertThat(failure.cause()).isSameAs(boom);
        assertThat(failure.poolName()).isEqualTo(pool.config().name());
        assertThat(failure.taskName()).isEqualTo("import");
        assertThat(failure.priority()).isEqualTo(LOW);
        awaitIdle(pool);
        assertThat(pool.stats().failed()).isEqualTo(1);
    }

    @Test
    void anUnnamedTaskIsKnownByItsClass() {
        class Reindex implements Runnable {
            @Override
            public void run() {
                throw boom;
            }
        }
        pools.create().execute(new Reindex());
        TaskFailure failure = pools.takeFailure();
        assertThat(failure.taskName()).contains("Reindex");
        assertThat(failure.priority()).isEqualTo(NORMAL);
    }

    @Test
    void errorsAreReportedAndTheWorkerLivesOn() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Thread worker = result(pool.submit(Thread::currentThread));
        for (Error error : List.of(new OutOfMemoryError(), new StackOverflowError(), new LinkageError())) {
            pool.execute(() -> {
                throw error;
            });
            assertThat(pools.takeFailure().cause()).isSameAs(error);
        }
        assertThat(result(pool.submit(Thread::currentThread))).isSameAs(worker);
    }

    @Test
    void aHandlerThatThrowsIsLoggedAndTheWorkerLivesOn() {
        Error fromHandler = new LinkageError("handler");
        TaskPool pool = pools.create(b -> b.threads(1).onFailure(failure -> {
            throw fromHandler;
        }));
        Thread worker = result(pool.submit(Thread::currentThread));
        pool.execute(throwing(boom));
        assertThat(result(pool.submit(Thread::currentThread))).isSameAs(worker);
        assertThat(pools.logs()).extracting(LogRecord::getThrown).contains(fromHandler);
    }

    @Test
    void aHandlerThatRethrowsTheFailureDoesNoHarm() {
        TaskPool pool = pools.create(b -> b.threads(1).onFailure(failure -> {
            throw (RuntimeException) failure.cause();
        }));
        Thread worker = result(pool.submit(Thread::currentThread));
        pool.execute(throwing(boom));
        assertThat(result(pool.submit(Thread::currentThread))).isSameAs(worker);
        assertThat(pools.logs()).extracting(LogRecord::getThrown).contains(boom);
    }

    @Test
    void byDefaultAFailureIsLoggedWithBothNames() {
        Thread.setDefaultUncaughtExceptionHandler(null); // The fixture puts the former one back.
        TaskPool pool = pools.adopt(TaskPool.builder(Pools.uniqueName()).build());
        pool.withName("it's {0}").execute(throwing(boom));
        awaitIdle(pool);
        assertThat(pools.logs()).singleElement().satisfies(record -> {
            assertThat(record.getThrown()).isSameAs(boom);
            assertThat(record.getLevel().intValue()).isGreaterThanOrEqualTo(Level.WARNING.intValue());
            assertThat(new SimpleFormatter().formatMessage(record))
                    .contains(pool.config().name(), "it's {0}");
        });
    }

    @Test
    void anUnreadFailureIsReportedOnceByTermination() {
        TaskPool pool = pools.create();
        TaskFuture<?> unread = pool.withName("forgotten").submit(failing(boom));
        awaitIdle(pool);
        assertThat(unread.isDone()).isTrue();
        assertThat(pools.takeFailures()).isEmpty();
        pool.close();
        assertThat(pools.takeFailures()).singleElement().satisfies(failure -> {
            assertThat(failure.kind()).isEqualTo(TaskFailure.Kind.UNREAD);
            assertThat(failure.cause()).isSameAs(boom);
            assertThat(failure.taskName()).isEqualTo("forgotten");
        });
        assertThat(unread.isCompletedExceptionally()).isTrue();
    }

    @Test
    void anUnreadFailureIsReportedOnceItsFutureIsCollected() {
        TaskPool pool = pools.create();
        untilCollected(new WeakReference<>(pool.submit(failing(boom))));
        TaskFailure failure = pools.takeFailure();
        assertThat(failure.kind()).isEqualTo(TaskFailure.Kind.UNREAD);
        assertThat(failure.cause()).isSameAs(boom);
    }

    @ParameterizedTest
    @MethodSource("readers")
    void aFailureThatWasReadIsNotReported(ThrowingConsumer<CompletableFuture<Object>> reader) {
        TaskPool pool = pools.create();
        TaskFuture<Object> future = pool.submit(failing(boom));
        awaitIdle(pool);
        Throwable thrown = catchThrowable(() -> reader.accept(future));
        assertThat(thrown == null ? boom : thrown.getCause()).isSameAs(boom);
        pool.close();
        assertThat(pools.takeFailures()).isEmpty();
    }

    static Stream<Named<ThrowingConsumer<CompletableFuture<Object>>>> readers() {
        return Stream.of(
                Named.of("get", CompletableFuture::get),
                Named.of("timed get", f -> f.get(1, DAYS)),
                Named.of("join", CompletableFuture::join),
                Named.of("getNow", f -> f.getNow(null)),
                Named.of("exceptionally", f -> f.exceptionally(e -> null)),
                Named.of("exceptionallyAsync", f -> f.exceptionallyAsync(e -> null)),
                Named.of("exceptionallyCompose", f -> f.exceptionallyCompose(CompletableFuture::completedFuture)),
                Named.of("whenComplete", f -> f.whenComplete((value, e) -> {})),
                Named.of("whenCompleteAsync", f -> f.whenCompleteAsync((value, e) -> {})),
                Named.of("handle", f -> f.handle((value, e) -> null)),
                Named.of(
                        "a stage that is joined",
                        f -> f.thenApply(value -> value).join()),
                Named.of("a copy that is joined", f -> f.copy().join()));
    }

    @Test
    void aStageInheritsTheDutyToBeRead() {
        TaskPool pool = pools.create();
        pool.pause();
        pool.submit(failing(boom)).thenApply(value -> value).thenRunAsync(MUST_NOT_RUN);
        pool.close();
        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isSameAs(boom);
    }

    @ParameterizedTest
    @MethodSource("stages")
    void aStageAddedAfterTheFailureInheritsTheDutyToo(Consumer<CompletableFuture<Object>> addStage) {
        TaskPool pool = pools.create();
        TaskFuture<Object> source = pool.submit(failing(boom));
        awaitIdle(pool);
        addStage.accept(source);
        pool.close();
        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isSameAs(boom);
    }

    static Stream<Named<Consumer<CompletableFuture<Object>>>> stages() {
        CompletableFuture<Object> done = CompletableFuture.completedFuture("done");
        return Stream.of(
                Named.of("thenRun", f -> f.thenRun(MUST_NOT_RUN)),
                Named.of("thenApply", f -> f.thenApply(value -> value)),
                Named.of("thenAccept", f -> f.thenAccept(value -> {})),
                Named.of("thenApplyAsync", f -> f.thenApplyAsync(value -> value)),
                Named.of("thenCompose", f -> f.thenCompose(value -> done)),
                Named.of("thenCombine", f -> f.thenCombine(done, (a, b) -> a)),
                Named.of("runAfterBoth", f -> f.runAfterBoth(done, MUST_NOT_RUN)),
                Named.of("applyToEither", f -> f.applyToEither(new CompletableFuture<>(), value -> value)),
                Named.of("exceptionallyCompose", f -> f.exceptionallyCompose(CompletableFuture::failedFuture)),
                Named.of("copy", CompletableFuture::copy));
    }

    @Test
    void whatAnUnreadStageThrowsIsReported() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> early = pool.submit(NOTHING);
        early.thenRun(throwing(boom));
        early.thenRunAsync(throwing(boom));
        pool.resume();
        awaitIdle(pool);
        early.thenRun(throwing(boom));
        early.thenRunAsync(throwing(boom));
        pool.close();
        assertThat(pools.takeFailures())
                .hasSize(4)
                .extracting(TaskFailure::cause)
                .containsOnly(boom);
    }

    @Test
    void aTimedOutGetIsNotARead() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> future = pool.submit(failing(boom));
        assertThatThrownBy(() -> future.get(1, NANOSECONDS)).isInstanceOf(TimeoutException.class);
        assertThat(future.getNow(null)).isNull();
        pool.close();
        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isSameAs(boom);
    }

    @Test
    void anUnreadFailureOfInvokeAllIsReported() throws Exception {
        TaskPool pool = pools.create();
        pool.invokeAll(List.of(failing(boom)));
        pool.close();
        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isSameAs(boom);
    }

    @Test
    void aCancellationIsNotAFailure() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> future = pool.submit(MUST_NOT_RUN);
        future.thenRun(MUST_NOT_RUN);
        future.cancel(false);
        pool.close();
        assertThat(pools.takeFailures()).isEmpty();
    }

    @Test
    void aTimeLimitNeitherReadsAFailureNorHidesIt() {
        TaskPool pool = pools.create();
        pool.pause();
        List<CompletableFuture<Object>> read = List.of(
                pool.submit(failing(new IOException())).orTimeout(1, DAYS),
                pool.submit(failing(new IOException())).completeOnTimeout(null, 1, DAYS));
        pool.submit(failing(boom)).orTimeout(1, DAYS);
        pool.resume();
        read.forEach(Waits::failure);
        pool.close();
        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isSameAs(boom);
    }

    @Test
    void aFailureThatSomeoneWaitsForIsNotReportedByTheTerminationItCauses() {
        repeat(30, () -> {
            TaskPool pool = pools.create();
            Gate gate = pools.gate();
            TaskFuture<?> last = pool.submit(() -> {
                gate.run();
                throw boom;
            });
            Actor<?> reader = pools.call(last::get).awaitWaiting();
            pool.shutdown();
            gate.open();
            assertThat(reader.failure()).cause().isSameAs(boom);
            awaitTermination(pool);
        });
        assertThat(pools.takeFailures()).isEmpty();
    }
}
