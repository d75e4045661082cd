package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.ReportedException;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 3: which failures count as unread, and what it costs to keep them. */
class UnreadFailureTest extends ContractTest {
    private static final int KEPT_WHOLE = 4_096;
    private static final CompletableFuture<Object> DONE = CompletableFuture.completedFuture("done");

    private final RuntimeException boom = new IllegalStateException("boom");

    static final class RequestFailed extends RuntimeException {
        private static final long serialVersionUID = 1L;

        transient Future<?> future;

        RequestFailed() {
            super("no answer", new IOException("reset"));
        }
    }

    private static Named<Consumer<CompletableFuture<Object>>> use(
            String name, Consumer<CompletableFuture<Object>> use) {
        return Named.of(name, use);
    }

    private static Stream<Arguments> beforeAndAfter(Stream<Named<Consumer<CompletableFuture<Object>>>> uses) {
        return uses.flatMap(use -> Stream.of(Arguments.of(use, false), Arguments.of(use, true)));
    }

    private List<TaskFailure> reportsAfter(Consumer<CompletableFuture<Object>> use, boolean failedAlready) {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<Object> future = pool.submit(failing(boom));
        if (failedAlready) {
            pool.resume();
            awaitIdle(pool);
        }
        use.accept(future);
        pool.close();
        return pools.takeFailures();
    }

    static Stream<Arguments> handled() {
        return beforeAndAfter(Stream.of(
                use("whenComplete", f -> f.whenComplete((value, e) -> {})),
                use("a stage after it", f -> f.whenComplete((value, e) -> {}).thenRun(MUST_NOT_RUN)),
                use("a handler beside a stage", f -> {
                    f.thenRunAsync(MUST_NOT_RUN).copy();
                    f.exceptionally(e -> null);
                }),
                use("a handler on another branch", f -> {
                    f.copy().thenRun(MUST_NOT_RUN);
                    f.copy().handleAsync((value, e) -> null);
                }),
                use("a plain future's compose", f -> DONE.thenCompose(value -> f)),
                use("the same for a stage", f -> DONE.thenCompose(value -> f.copy())),
                use("a plain future's combine", f -> DONE.thenCombine(f.copy(), (a, b) -> a))));
    }

    @ParameterizedTest
    @MethodSource("handled")
    void aFailureThatWasHandledOrPassedOnIsNotReported(Consumer<CompletableFuture<Object>> use, boolean failedAlready) {
        assertThat(reportsAfter(use, failedAlready)).isEmpty();
    }

    static Stream<Arguments> unhandled() {
        return beforeAndAfter(Stream.of(
                use("toCompletableFuture", CompletableFuture::toCompletableFuture),
                use("the same on a stage", f -> f.copy().toCompletableFuture()),
                use("two branches", f -> {
                    f.thenRun(MUST_NOT_RUN);
                    f.copy().thenRunAsync(MUST_NOT_RUN);
                }),
                use(
                        "a whenComplete action that throws",
                        f -> f.whenComplete((value, e) ->
                                throwing(new ArithmeticException()).run())),
                use(
                        "a handler that throws it again",
                        f -> f.exceptionally(e -> {
                            throw (RuntimeException) e;
                        }))));
    }

    @ParameterizedTest
    @MethodSource("unhandled")
    void aFailureThatNobodyDealtWithIsReportedOnce(Consumer<CompletableFuture<Object>> use, boolean failedAlready) {
        assertThat(reportsAfter(use, failedAlready))
                .extracting(TaskFailure::cause)
                .containsExactly(boom);
    }

    @Test
    void readingOneFailureDoesNotSilenceAnotherWithTheSameException() {
        TaskPool pool = pools.create();
        failure(pool.submit(failing(boom)));
        pool.submit(failing(boom));
        pool.close();
        assertThat(pools.takeFailures()).hasSize(1);
    }

    @Test
    void anExceptionThatRefersToItsFutureDoesNotKeepItAlive() {
        untilCollected(failWithACycle(pools.create()));
        TaskFailure failure = pools.takeFailure();
        assertThat(failure.kind()).isEqualTo(TaskFailure.Kind.UNREAD);
        assertThat(failure.cause()).hasToString(RequestFailed.class.getName() + ": no answer");
        assertThat(failure.cause().getStackTrace()[0].getMethodName()).isEqualTo("failWithACycle");
        assertThat(failure.cause().getCause()).hasToString("java.io.IOException: reset");
    }

    private static Reference<?> failWithACycle(TaskPool pool) {
        RequestFailed thrown = new RequestFailed();
        thrown.future = pool.submit(failing(thrown));
        awaitIdle(pool);
        return new WeakReference<>(thrown.future);
    }

    @Test
    void anExceptionOfPlainValuesIsTheVeryObjectHoweverLongItsFutureLived() {
        TaskPool pool = pools.create();
        List<Future<?>> held = new ArrayList<>();
        held.add(pool.submit(() -> {
            throw new SQLException("down", "08001", new IOException());
        }));
        awaitIdle(pool);
        repeat(3, () -> untilCollected(failWithACycle(pool)));
        Reference<?> future = new WeakReference<>(held.remove(0));
        untilCollected(future);
        assertThat(Stream.generate(pools::takeFailure).limit(4).map(TaskFailure::cause))
                .filteredOn(SQLException.class::isInstance)
                .hasSize(1);
    }

    @Test
    void manyFailuresThatAreReadLaterAreNeverReported() {
        TaskPool pool = pools.create();
        List<TaskFuture<Object>> futures = Stream.generate(() -> pool.submit(failing(boom)))
                .limit(KEPT_WHOLE + 1_000)
                .toList();
        awaitIdle(pool);
        futures.forEach(future -> assertThat(failure(future)).isSameAs(boom));
        pool.close();
        assertThat(pools.takeFailures()).isEmpty();
    }

    @Test
    void whileTheHandlerIsStuckOnlyTheNewestAreKeptAndFailingTasksHelp() {
        Gate stuck = pools.gate();
        AtomicInteger reported = new AtomicInteger();
        TaskPool pool = pools.create(b -> b.onFailure(failure -> {
            reported.incrementAndGet();
            if (Thread.currentThread().getName().endsWith("-failures")) {
                stuck.run();
            }
        }));
        untilCollected(new WeakReference<>(pool.submit(failing(boom))));
        stuck.awaitArrivals(1);
        Reference<?> oldest = failUnread(pool);
        repeat(KEPT_WHOLE, () -> failUnread(pool));

        untilCollected(oldest);
        AtomicInteger failed = new AtomicInteger(KEPT_WHOLE + 2);
        until("a failing task reports others", () -> {
            failUnread(pool);
            failed.incrementAndGet();
            return reported.get() > 1;
        });

        stuck.open();
        pool.close();
        assertThat(reported).hasValue(failed.get());
    }

    private static Reference<?> failUnread(TaskPool pool) {
        Exception thrown = new IOException();
        pool.newFuture().completeExceptionally(thrown);
        return new WeakReference<>(thrown);
    }

    @Test
    void aFailureThatItsTaskHasReportedGoesToTheHandlerAtOnceAndOnce() {
        TaskPool pool = pools.create();
        pool.execute(throwing(new ReportedException(boom)));
        pool.submit(throwing(new ReportedException(boom))).thenRun(MUST_NOT_RUN);
        awaitIdle(pool);
        assertThat(pools.takeFailures()).hasSize(2).allSatisfy(failure -> {
            assertThat(failure.kind()).isEqualTo(TaskFailure.Kind.THROWN);
            assertThat(failure.cause()).isSameAs(boom);
        });
        assertThat(pool.stats().failed()).isEqualTo(2);
    }

    @Test
    void anInterruptedReporterReportsWhatIsOwedAndEnds() {
        TaskPool pool = pools.create();
        TaskFuture<?> held = pool.submit(failing(boom));
        awaitIdle(pool);
        Thread reporter = Pools.threadsOf(pool).stream()
                .filter(thread -> thread.getName().endsWith("-failures"))
                .findFirst()
                .orElseThrow();
        reporter.interrupt();
        until("it ends", () -> !reporter.isAlive());
        assertThat(pools.takeFailures()).hasSize(1);
        assertThat(failure(held)).isSameAs(boom);
    }
}
