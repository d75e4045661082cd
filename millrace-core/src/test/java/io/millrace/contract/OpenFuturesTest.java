package io.millrace.contract;

import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.TaskRejectedException.Reason.SHUT_DOWN;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.Collections.nCopies;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 2: no future is left open. */
class OpenFuturesTest extends ContractTest {
    private TaskPool blockedPool(int capacity, Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(capacity).whenFull(policy));
        pool.pause();
        return pool;
    }

    @Test
    void aDroppedTaskIsCancelledAndItsStagesEnd() {
        TaskFuture<?> dropped = blockedPool(0, Overflow.discard()).submit(MUST_NOT_RUN);
        assertThat(dropped).isCancelled();
        assertThat(dropped.thenRun(MUST_NOT_RUN)).isCompletedExceptionally();
    }

    @Test
    void anEvictedTaskIsCancelledAndItsStagesEnd() {
        TaskPool pool = blockedPool(1, Overflow.discardOldest());
        TaskFuture<?> evicted = pool.submit(MUST_NOT_RUN);
        CompletableFuture<Void> stage = evicted.thenRun(MUST_NOT_RUN);
        pool.execute(NOTHING);
        assertThat(evicted).isCancelled();
        assertThat(stage).isCompletedExceptionally();
    }

    @Test
    void anExpiredTaskFailsWithATimeout() {
        TaskFuture<?> expired = blockedPool(1, Overflow.reject())
                .withQueueTimeout(Duration.ofMillis(1))
                .submit(MUST_NOT_RUN);
        assertThat(failure(expired)).isInstanceOf(TimeoutException.class);
        assertThat(expired.isCancelled()).isFalse();
    }

    @Test
    void aDroppedRunnableThatIsAFutureIsCancelled() {
        for (Overflow policy :
                List.of(Overflow.discard(), Overflow.discardOldest(), Overflow.handler((task, pool) -> false))) {
            FutureTask<?> own = new FutureTask<>(MUST_NOT_RUN, null);
            blockedPool(0, policy).execute(own);
            assertThat(own.isCancelled()).as("under %s", policy).isTrue();
        }
    }

    @Test
    void anEvictedRunnableThatIsAFutureIsCancelled() {
        TaskPool pool = blockedPool(1, Overflow.discardOldest());
        FutureTask<?> own = new FutureTask<>(MUST_NOT_RUN, null);
        pool.execute(own);
        pool.execute(NOTHING);
        assertThat(own.isCancelled()).isTrue();
    }

    @Test
    void aPlainFuturesTaskIsRefusedRatherThanDiscarded() {
        for (Overflow policy :
                List.of(Overflow.discard(), Overflow.discardOldest(), Overflow.handler((task, pool) -> false))) {
            TaskPool pool = blockedPool(0, policy);
            assertRefused(QUEUE_FULL, () -> CompletableFuture.runAsync(MUST_NOT_RUN, pool));
            assertRefused(QUEUE_FULL, () -> CompletableFuture.runAsync(MUST_NOT_RUN, pool.withName("wrapped")));
            assertThat(pool.stats().dropped()).isZero();
        }
    }

    @Test
    void aPlainFuturesTaskIsNeverEvicted() {
        TaskPool pool = blockedPool(3, Overflow.discardOldest());
        CompletableFuture<String> plain = CompletableFuture.supplyAsync(() -> "ran", pool);
        CompletableFuture<String> named = CompletableFuture.supplyAsync(() -> "ran", pool.withName("wrapped"));
        TaskFuture<?> victim = pool.submit(MUST_NOT_RUN);
        repeat(5, () -> pool.execute(NOTHING));
        assertThat(victim).isCancelled();
        pool.resume();
        assertThat(result(plain)).isEqualTo("ran");
        assertThat(result(named)).isEqualTo("ran");
    }

    @Test
    void aPlainFuturesTaskNeverExpires() {
        TaskPool pool = blockedPool(2, Overflow.reject());
        Submitter hurried = pool.withQueueTimeout(Duration.ofMillis(1));
        CompletableFuture<String> plain = CompletableFuture.supplyAsync(() -> "ran", hurried);
        assertThat(failure(hurried.submit(MUST_NOT_RUN))).isInstanceOf(TimeoutException.class);
        pool.resume();
        assertThat(result(plain)).isEqualTo("ran");
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void anAsyncStageSurvivesAFullQueue(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(policy));
        TaskFuture<Integer> source = pool.submit(() -> 1);
        result(source);
        Gate gate = pools.occupy(pool, 1);
        pool.execute(NOTHING);
        CompletableFuture<Integer> stage = source.thenApplyAsync(n -> n + 1);
        gate.open();
        assertThat(result(stage)).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource("asyncStages")
    void aQueuedAsyncStageIsCancelledWhenThePoolStops(
            Function<CompletableFuture<Integer>, CompletableFuture<?>> addStage) {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Integer> source = pool.submit(() -> 1);
        result(source);
        pools.occupy(pool, 1);
        CompletableFuture<?> stage = addStage.apply(source);
        CompletableFuture<?> next = stage.thenRunAsync(MUST_NOT_RUN);
        assertThat(pool.shutdownNow()).hasSize(1);
        awaitTermination(pool);
        assertThat(stage).isCancelled();
        assertThat(next).isCompletedExceptionally();
    }

    @ParameterizedTest
    @MethodSource("asyncStages")
    void anAsyncStageAddedAfterTerminationEnds(Function<CompletableFuture<Integer>, CompletableFuture<?>> addStage) {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Integer> source = pool.submit(() -> 1);
        pool.close();
        Throwable thrown = catchThrowable(() -> addStage.apply(source).join());
        assertRefusal(SHUT_DOWN, thrown instanceof CompletionException ? thrown.getCause() : thrown);
    }

    static Stream<Named<Function<CompletableFuture<Integer>, CompletableFuture<?>>>> asyncStages() {
        CompletableFuture<Integer> done = CompletableFuture.completedFuture(2);
        return Stream.of(
                Named.of("thenApplyAsync", f -> f.thenApplyAsync(n -> n)),
                Named.of("thenAcceptAsync", f -> f.thenAcceptAsync(n -> {})),
                Named.of("thenRunAsync", f -> f.thenRunAsync(NOTHING)),
                Named.of("thenComposeAsync", f -> f.thenComposeAsync(n -> done)),
                Named.of("thenCombineAsync", f -> f.thenCombineAsync(done, Integer::sum)),
                Named.of("thenAcceptBothAsync", f -> f.thenAcceptBothAsync(done, (a, b) -> {})),
                Named.of("runAfterBothAsync", f -> f.runAfterBothAsync(done, NOTHING)),
                Named.of("applyToEitherAsync", f -> f.applyToEitherAsync(done, n -> n)),
                Named.of("acceptEitherAsync", f -> f.acceptEitherAsync(done, n -> {})),
                Named.of("runAfterEitherAsync", f -> f.runAfterEitherAsync(done, NOTHING)),
                Named.of("handleAsync", f -> f.handleAsync((n, e) -> n)),
                Named.of("whenCompleteAsync", f -> f.whenCompleteAsync((n, e) -> {})),
                Named.of("completeAsync", f -> f.<Integer>newIncompleteFuture().completeAsync(() -> 1)));
    }

    @Test
    void theAsyncStageOfATaskThatOutlivesTheStopEnds() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        CompletableFuture<Void> stage = pool.submit(gate).thenRunAsync(MUST_NOT_RUN);
        gate.awaitArrivals(1);
        pool.shutdownNow();
        assertThatThrownBy(() -> result(stage)).isInstanceOf(CancellationException.class);
    }

    @Test
    void aFutureMadeForTheUserIsCancelledAtTermination() {
        TaskPool pool = pools.create();
        TaskFuture<String> open = pool.newFuture();
        pool.close();
        assertThat(open).isCancelled();
    }

    @Test
    void invocationsEndWhenTheirTasksAreDropped() throws Exception {
        TaskPool pool = blockedPool(0, Overflow.discard());
        List<Callable<Object>> tasks = nCopies(3, Executors.callable(MUST_NOT_RUN));
        assertThat(pool.invokeAll(tasks)).hasSize(3).allMatch(Future::isCancelled);
        assertThatThrownBy(() -> pool.invokeAny(tasks)).isInstanceOf(ExecutionException.class);
    }

    @Test
    void invocationsEndWhenThePoolStops() {
        TaskPool pool = blockedPool(10, Overflow.reject());
        List<Callable<Object>> tasks = nCopies(3, Executors.callable(MUST_NOT_RUN));
        Actor<List<Future<Object>>> all = pools.call(() -> pool.invokeAll(tasks));
        Actor<Object> any = pools.call(() -> pool.invokeAny(tasks));
        until("all six wait", () -> pool.stats().queued() == 6);
        all.awaitWaiting();
        any.awaitWaiting();
        pool.shutdownNow();
        assertThat(all.result()).hasSize(3).allMatch(Future::isCancelled);
        assertThat(any.failure()).isInstanceOf(ExecutionException.class);
    }

    @Test
    void aRefusedInvocationCancelsWhatItHadSubmitted() {
        TaskPool pool = blockedPool(2, Overflow.reject());
        List<Callable<Object>> tasks = nCopies(3, Executors.callable(MUST_NOT_RUN));
        assertRefused(QUEUE_FULL, () -> pool.invokeAll(tasks));
        assertThat(pool.stats().queued()).isZero();
    }

    @Test
    void aTimedInvocationKeepsItsTimeWhileItWaitsForRoom() throws Exception {
        TaskPool pool = blockedPool(1, Overflow.block());
        List<Callable<Object>> tasks = nCopies(3, Executors.callable(MUST_NOT_RUN));
        assertThat(pool.invokeAll(tasks, 10, MILLISECONDS)).hasSize(3).allMatch(Future::isCancelled);
        assertThatThrownBy(() -> pool.invokeAny(tasks, 10, MILLISECONDS)).isInstanceOf(TimeoutException.class);
    }
}
