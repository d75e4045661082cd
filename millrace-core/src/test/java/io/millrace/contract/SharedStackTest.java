package io.millrace.contract;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Guarantee 15: an interrupt reaches only the task that it is meant for, also where two share a stack. */
class SharedStackTest extends ContractTest {
    enum Nesting {
        FORK,
        LOOP,
        RESCUE,
        CALLER_RUNS,
        CALLER_RUNS_FOR_ANOTHER_POOL
    }

    private final CompletableFuture<Boolean> outerInterrupted = new CompletableFuture<>();
    private final CompletableFuture<Future<?>> innerFuture = new CompletableFuture<>();

    private TaskPool oneThread() {
        return pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.callerRuns()));
    }

    /** A task for the pool's only thread, which runs the inner one on top of itself. */
    private Runnable outer(TaskPool pool, Nesting nesting, UnaryOperator<Submitter> options, Runnable inner) {
        TaskPool host = nesting == Nesting.CALLER_RUNS_FOR_ANOTHER_POOL ? oneThread() : pool;
        if (host != pool) {
            pools.occupy(host, 1);
        }
        Submitter view = options.apply(host);
        return () -> {
            Thread own = Thread.currentThread();
            Runnable here = () -> {
                assertThat(Thread.currentThread()).isSameAs(own);
                inner.run();
            };
            TaskFuture<?> future = switch (nesting) {
                case FORK -> view.fork(here);
                case LOOP -> view.forEach(0, 1, index -> here.run());
                case RESCUE -> view.submit(here);
                case CALLER_RUNS, CALLER_RUNS_FOR_ANOTHER_POOL -> {
                    fill(host, NOTHING);
                    yield view.submit(here);
                }
            };
            innerFuture.complete(future);
            Throwable thrown = catchThrowable(future::join);
            if (thrown != null && thrown.getCause() instanceof AssertionError broken) {
                outerInterrupted.completeExceptionally(broken);
            }
            outerInterrupted.complete(Thread.currentThread().isInterrupted());
        };
    }

    private Runnable outer(TaskPool pool, Nesting nesting, Runnable inner) {
        return outer(pool, nesting, view -> view, inner);
    }

    private void assertOnlyTheOuterIsInterrupted(Gate inner) {
        inner.open();
        assertThat(result(outerInterrupted)).isTrue();
        assertThat(inner.interrupts()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void cancellingTheOuterTaskSparesTheInner(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        Future<?> outer = pool.submit(outer(pool, nesting, inner));
        inner.awaitArrivals(1);
        outer.cancel(true);
        stays(() -> assertThat(inner.interrupts()).isZero());
        assertOnlyTheOuterIsInterrupted(inner);
    }

    @ParameterizedTest
    @EnumSource
    void cancellingAnOuterStageSparesTheInner(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        Future<?> outer = pool.submit(NOTHING).thenRunAsync(outer(pool, nesting, inner));
        inner.awaitArrivals(1);
        outer.cancel(true);
        stays(() -> assertThat(inner.interrupts()).isZero());
        assertOnlyTheOuterIsInterrupted(inner);
    }

    @ParameterizedTest
    @EnumSource
    void theOuterTasksRunTimeoutSparesTheInner(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        Future<?> outer = pool.withRunTimeout(Duration.ofMillis(50)).submit(outer(pool, nesting, inner));
        assertThat(failure(outer)).isInstanceOf(TimeoutException.class);
        stays(() -> assertThat(inner.interrupts()).isZero());
        assertOnlyTheOuterIsInterrupted(inner);
    }

    @ParameterizedTest
    @EnumSource(names = {"FORK", "LOOP", "RESCUE"})
    void cancellingTheInnerTaskSparesTheOuter(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        pool.execute(outer(pool, nesting, inner));
        inner.awaitArrivals(1);
        result(innerFuture).cancel(true);
        assertThat(result(outerInterrupted)).isFalse();
        assertThat(inner.interrupts()).isOne();
    }

    @ParameterizedTest
    @EnumSource
    void cancellingTheOuterTaskIsNotLostWhenTheInnerIsInterruptedToo(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        Future<?> outer = pool.submit(outer(
                pool, nesting, view -> view.withRunTimeout(Duration.ofMillis(200)), inner::runIgnoringInterrupts));
        until("the inner task times out", () -> inner.interrupts() == 1 || outerInterrupted.isDone());
        boolean cancelled = outer.cancel(true);
        inner.open();
        assertThat(result(outerInterrupted)).isEqualTo(cancelled);
    }

    @ParameterizedTest
    @EnumSource
    void aStatusThatTheInnerTaskLeavesSetDoesNotReachTheOuter(Nesting nesting) {
        TaskPool pool = oneThread();
        pool.execute(outer(pool, nesting, () -> Thread.currentThread().interrupt()));
        assertThat(result(outerInterrupted)).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void aStatusThatTheOuterTaskHasIsHiddenFromTheInnerAndKept(Nesting nesting) {
        TaskPool pool = oneThread();
        Runnable outer =
                outer(pool, nesting, () -> assertThat(Thread.interrupted()).isFalse());
        pool.execute(() -> {
            Thread.currentThread().interrupt();
            outer.run();
        });
        assertThat(result(outerInterrupted)).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"FORK", "LOOP", "RESCUE", "CALLER_RUNS"})
    void shutdownNowReachesBoth(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        pool.execute(outer(pool, nesting, () -> {
            inner.run();
            Thread.interrupted();
        }));
        inner.awaitArrivals(1);
        pool.shutdownNow();
        assertThat(result(outerInterrupted)).isTrue();
        assertThat(inner.interrupts()).isOne();
    }

    @Test
    void shutdownNowSparesATaskOfAnotherPool() {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        pool.execute(outer(pool, Nesting.CALLER_RUNS_FOR_ANOTHER_POOL, inner));
        inner.awaitArrivals(1);
        pool.shutdownNow();
        stays(() -> assertThat(inner.interrupts()).isZero());
        assertOnlyTheOuterIsInterrupted(inner);
    }

    @ParameterizedTest
    @EnumSource
    void aPlainInterruptThatTheInnerTaskLeavesSetIsNotLost(Nesting nesting) {
        TaskPool pool = oneThread();
        Gate inner = pools.gate();
        FutureTask<?> outer = new FutureTask<>(outer(pool, nesting, inner), null);
        pool.execute(outer);
        inner.awaitArrivals(1);
        outer.cancel(true);
        assertThat(result(outerInterrupted)).isTrue();
    }

    @Test
    void aCallerKeepsItsOwnStatus() {
        TaskPool pool = oneThread();
        pools.occupy(pool, 1);
        fill(pool, NOTHING);
        Thread.currentThread().interrupt();
        TaskFuture<Boolean> sawIt = pool.submit(Thread::interrupted);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(result(sawIt)).isFalse();
    }

    @Test
    void aCancelThatRacesWithForksReachesTheJoinerAlone() {
        TaskPool pool = pools.create(b -> b.threads(1));
        AtomicInteger forksHit = new AtomicInteger();
        repeat(300, () -> {
            AtomicInteger joined = new AtomicInteger();
            CompletableFuture<Boolean> ended = new CompletableFuture<>();
            Future<?> outer = pool.submit(() -> {
                while (!Thread.currentThread().isInterrupted()) {
                    pool.fork(() -> forksHit.addAndGet(Thread.interrupted() ? 1 : 0))
                            .join();
                    joined.incrementAndGet();
                }
                ended.complete(true);
            });
            until("it forks", () -> joined.get() > 0);
            outer.cancel(true);
            result(ended);
        });
        assertThat(forksHit).hasValue(0);
    }
}
