package io.millrace.features;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.ListedTask;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Submitter#submitAsync}. */
class SubmitAsyncTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final CompletableFuture<String> reply = new CompletableFuture<>();

    /** Submits a call that gives the stage, and waits until its worker has left it. */
    private TaskFuture<String> call(TaskPool pool, Submitter view, CompletionStage<String> stage) {
        AtomicBoolean called = new AtomicBoolean();
        TaskFuture<String> future = view.submitAsync(() -> {
            called.set(true);
            return stage;
        });
        until("the call has returned", () -> called.get() && pool.stats().busyThreads() == 0);
        return future;
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aCallHoldsItsKeyAndNoThreadUntilItsStageCompletes(Config config) throws InterruptedException {
        TaskPool pool = pools.create(config);
        TaskFuture<String> future = call(pool, pool.withKey("k"), reply);
        Actor<Boolean> next = pools.call(() -> result(pool.withKey("k").submit(future::isDone)));

        assertThat(result(pool.submit(() -> "other"))).isEqualTo("other");
        assertThat(pool.awaitIdle(Duration.ofMillis(20))).isFalse();
        assertThat(pool.stats().completed()).isEqualTo(1);
        assertThat(next.isDone()).isFalse();
        reply.complete("pong");

        assertThat(result(future)).isEqualTo("pong");
        assertThat(next.result()).isTrue();
    }

    @Test
    void executedTasksWaitBehindAnOpenCallOfTheirKey() {
        TaskPool pool = pools.create(b -> b.threads(2));
        AtomicInteger followers = new AtomicInteger();
        pool.pause();
        TaskFuture<String> future = pool.withKey("k").submitAsync(() -> reply);
        for (int i = 0; i < 100; i++) {
            pool.withKey("k").execute(followers::incrementAndGet);
        }
        pool.resume();
        until(
                "the stage is awaited",
                () -> reply.getNumberOfDependents() > 0 && pool.stats().busyThreads() == 0);
        assertThat(followers).hasValue(0);

        assertThat(pool.shutdownNow()).hasSize(100);
        assertThat(future).isCancelled();
    }

    @Test
    void aFailureOfTheStageOrOfTheCallIsTheTasks() {
        TaskPool pool = pools.create();
        IOException down = new IOException("down");
        TaskFuture<String> future = call(pool, pool, reply.thenApply(String::trim));
        reply.completeExceptionally(down);

        assertThat(failure(future)).isSameAs(down);
        assertThat(failure(pool.submitAsync(() -> {
                    throw down;
                })))
                .isSameAs(down);
        assertThat(failure(pool.submitAsync(() -> null))).hasMessageContaining("submitAsync returned null");
        awaitIdle(pool);
        assertThat(pool.stats().failed()).isEqualTo(3);
    }

    @Test
    void aFailureThatNobodyReadsIsReportedOnce() {
        TaskPool pool = pools.create();
        TaskFuture<Object> future = pool.withName("call")
                .submitAsync(() -> pool.submit(() -> {
                    throw new IOException("down");
                }));
        until("it has failed", future::isDone);
        pool.close();

        assertThat(pools.takeFailures()).singleElement().satisfies(report -> {
            assertThat(report.kind()).isEqualTo(TaskFailure.Kind.UNREAD);
            assertThat(report.taskName()).isEqualTo("call");
        });
    }

    @Test
    void theRunTimeoutCoversTheStageAndCancelsIt() {
        TaskPool pool = pools.create();

        assertThat(failure(
                        pool.withKey("k").withRunTimeout(Duration.ofMillis(20)).submitAsync(() -> reply)))
                .isInstanceOf(TimeoutException.class);

        assertThat(result(pool.withKey("k").submit(reply::isCancelled))).isTrue();
    }

    @Test
    void aStageThatTimesOutIsRetried() {
        Queue<CompletableFuture<String>> replies =
                new ConcurrentLinkedQueue<>(List.of(reply, CompletableFuture.completedFuture("second")));
        Submitter view = pools.create()
                .withRunTimeout(Duration.ofMillis(200))
                .withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO));

        assertThat(result(view.<String>submitAsync(replies::remove))).isEqualTo("second");
        assertThat(reply).isCancelled();
    }

    @Test
    void cancellingWithAnInterruptCancelsTheStageEvenOneThatComesLater() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        CompletableFuture<String> late = new CompletableFuture<>();
        assertThat(call(pool, pool, reply).cancel(true)).isTrue();
        TaskFuture<String> starting = pool.submitAsync(() -> {
            gate.run();
            return late;
        });
        gate.awaitArrivals(1);
        starting.cancel(true);

        awaitIdle(pool);
        assertThat(List.of(reply, late)).allMatch(Future::isCancelled);
    }

    @Test
    void aCallKeepsItsKeyAfterItsFutureHasEnded() {
        TaskPool pool = pools.create();
        call(pool, pool.withKey("k"), reply).cancel(false);
        TaskFuture<?> next = pool.withKey("k").submit(() -> {});

        stays(() -> assertThat(next).isNotDone());
        assertThat(reply.complete("pong")).isTrue();
        result(next);
    }

    @Test
    void aStageThatNeedsTheCallsOwnKeyIsRefused() {
        Submitter keyed = pools.create().withKey("k");

        assertThat(failure(keyed.submitAsync(() -> keyed.submit(() -> 1).thenApply(x -> x))))
                .hasMessageContaining("its own key");
    }

    @Test
    void theOnlyWorkerCanWaitForACallWhoseStageIsATask() {
        TaskPool pool = pools.create(b -> b.threads(1));

        assertThat(result(pool.submit(
                        () -> pool.submitAsync(() -> pool.submit(() -> 7)).get())))
                .isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aShutdownThatInterruptsNothingWaitsForTheStage(boolean stop) throws InterruptedException {
        TaskPool pool = pools.create();
        TaskFuture<String> future = call(pool, pool, reply);
        if (stop) {
            assertThat(pool.shutdownAfterRunning()).isEmpty();
        } else {
            pool.shutdown();
        }

        assertThat(pool.awaitTermination(50, MILLISECONDS)).isFalse();
        reply.complete("pong");

        assertThat(pool.awaitTermination(30, SECONDS)).isTrue();
        assertThat(future).isCompletedWithValue("pong");
    }

    @Test
    void aStopEndsACallEvenIfItsStageCannotBeCancelled() throws InterruptedException {
        TaskPool pool = pools.create();
        TaskFuture<String> future = call(pool, pool.withName("partner"), reply.minimalCompletionStage());

        assertThat(pool.shutdownWithin(Duration.ZERO).interrupted())
                .singleElement()
                .asString()
                .contains("partner");

        assertThat(future).isCancelled();
        assertThat(pool.awaitTermination(30, SECONDS)).isTrue();
    }

    @Test
    void aCallThatWaitsForItselfCanBeComposedAndCancelled() {
        TaskPool pool = pools.create();
        CompletableFuture<CompletionStage<String>> ownStage = new CompletableFuture<>();
        TaskFuture<String> call = pool.submitAsync(ownStage::join);
        until("the call has begun", () -> ownStage.getNumberOfDependents() == 1);
        ownStage.complete(call.thenApply(String::trim));
        until("the call has returned", () -> pool.stats().busyThreads() == 0);

        CompletableFuture<String> composed =
                CompletableFuture.completedFuture("ping").thenCompose(request -> call.thenApply(request::concat));

        assertThat(call.cancel(true)).isTrue();
        assertThat(composed).isCompletedExceptionally();
    }

    @Test
    void anOpenCallIsListedAsRunningAndCanBeCancelled() {
        TaskPool pool = pools.create();
        call(pool, pool, reply);

        assertThat(pool.listTasks(10)).singleElement().satisfies(task -> {
            assertThat(task.state()).isEqualTo(ListedTask.State.RUNNING);
            assertThat(pool.cancelTask(task.id())).isTrue();
        });
        assertThat(reply).isCancelled();
    }
}
