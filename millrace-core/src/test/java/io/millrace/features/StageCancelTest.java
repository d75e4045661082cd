package io.millrace.features;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 4: {@code cancel(true)} reaches the work of every kind of future, and nothing else. */
class StageCancelTest {
    @RegisterExtension
    final Pools pools = new Pools();

    interface Work extends BiFunction<TaskPool, Runnable, CompletableFuture<?>> {}

    private static Named<Work> work(String name, Work work) {
        return Named.of(name, work);
    }

    static Stream<Named<Work>> works() {
        return Stream.of(
                work("a task", TaskPool::submit),
                work("a loop", (pool, body) -> pool.forEach(0, 1, index -> body.run())),
                work("a stage", (pool, body) -> pool.submit(() -> 1).thenRunAsync(body)),
                work(
                        "a stage on another executor",
                        (pool, body) -> pool.submit(() -> 1).thenRunAsync(body, task -> new Thread(task).start())),
                work(
                        "a compose",
                        (pool, body) -> pool.submit(() -> 1).thenComposeAsync(value -> {
                            body.run();
                            return CompletableFuture.completedFuture(value);
                        })),
                work(
                        "completeAsync",
                        (pool, body) -> pool.newFuture().completeAsync(() -> {
                            body.run();
                            return 1;
                        })));
    }

    @ParameterizedTest
    @MethodSource("works")
    void runningWorkIsInterruptedBeforeAnyCallbackRuns(Work work) {
        Gate gate = pools.gate();
        CompletableFuture<?> future = work.apply(pools.create(), gate);
        gate.awaitArrivals(1);
        CompletableFuture<?> callback = future.handle((value, failure) -> {
            until("the interrupt", () -> gate.interrupts() == 1);
            return failure;
        });
        assertThat(future.cancel(true)).isTrue();
        assertThat(result(callback)).isInstanceOf(CancellationException.class);
    }

    @ParameterizedTest
    @MethodSource("works")
    void workThatOutlivesItsTimeLimitIsInterrupted(Work work) {
        Gate gate = pools.gate();
        CompletableFuture<?> future = work.apply(pools.create(), gate);
        gate.awaitArrivals(1);
        assertThat(failure(future.orTimeout(1, MILLISECONDS))).isInstanceOf(TimeoutException.class);
        assertThat(gate.interrupts()).isZero();

        assertThat(future.cancel(true)).isFalse();

        until("the interrupt", () -> gate.interrupts() == 1);
        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
    }

    @ParameterizedTest
    @MethodSource("works")
    void cancellingWithoutAnInterruptIsFinal(Work work) {
        Gate gate = pools.gate();
        CompletableFuture<?> future = work.apply(pools.create(), gate);
        gate.awaitArrivals(1);
        future.cancel(false);
        future.cancel(true);
        stays(() -> assertThat(gate.interrupts()).isZero());
    }

    @ParameterizedTest
    @MethodSource("works")
    void theCallbacksThatFollowTheWorkAreNotInterrupted(Work work) {
        Gate body = pools.gate();
        Gate callback = pools.gate();
        CompletableFuture<?> future = work.apply(pools.create(), body);
        future.thenRun(callback);
        body.open();
        callback.awaitArrivals(1);
        assertThat(future.cancel(true)).isFalse();
        stays(() -> assertThat(callback.interrupts()).isZero());
    }

    @Test
    void theInterruptDoesNotOutlastAStageOnAnotherExecutor() {
        Gate gate = pools.gate();
        CompletableFuture<Boolean> leftSet = new CompletableFuture<>();
        CompletableFuture<?> stage = pools.create()
                .submit(() -> 1)
                .thenRunAsync(
                        gate,
                        task -> pools.run(() -> {
                            task.run();
                            leftSet.complete(Thread.interrupted());
                        }));
        gate.awaitArrivals(1);
        stage.cancel(true);
        assertThat(result(leftSet)).isFalse();
    }

    @Test
    void completeAsyncWrapsAFailureAsTheJdkDoes() {
        TaskPool pool = pools.create();
        RuntimeException plain = new IllegalStateException();
        for (RuntimeException thrown : List.of(plain, new CompletionException(plain), new CancellationException())) {
            Supplier<Object> failing = () -> {
                throw thrown;
            };
            CompletableFuture<Object> jdk = new CompletableFuture<>().completeAsync(failing, Runnable::run);
            CompletableFuture<Object> own = pool.newFuture().completeAsync(failing);

            assertThat(failure(own)).isSameAs(failure(jdk));
            assertThat(result(own.<Throwable>handle((value, failure) -> failure)))
                    .isInstanceOf(CompletionException.class)
                    .cause()
                    .isSameAs(result(jdk.handle((value, failure) -> failure.getCause())));
        }
        awaitIdle(pool);
    }
}
