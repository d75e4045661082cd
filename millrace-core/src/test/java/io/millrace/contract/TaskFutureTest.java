package io.millrace.contract;

import static io.millrace.Priority.LOW;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** Guarantee 4, beyond what {@link ExecutorServiceTest} holds: how a {@link TaskFuture} waits, cancels and chains. */
class TaskFutureTest extends ContractTest {
    @Test
    void waitersRunNoCallbacks() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate task = pools.gate();
        Gate callback = pools.gate();
        TaskFuture<String> future = pool.submit(task, "done");
        repeat(4, () -> future.thenRun(callback));
        List<Actor<String>> waiters =
                List.of(pools.call(future::get), pools.call(future::join), pools.call(() -> future.get(1, DAYS)));
        waiters.forEach(Actor::awaitWaiting);
        repeat(4, () -> future.thenRun(callback));
        task.open();
        // The worker is stuck in the first callback, and the other seven are there for the taking.
        callback.awaitArrivals(1);
        assertThat(waiters).extracting(Actor::result).containsOnly("done");
        callback.open();
        assertThat(callback.awaitArrivals(8).threads()).allMatch(thread -> Pools.owns(pool, thread));
    }

    @Test
    void joinThrowsWithTheVeryObjectThrown() {
        TaskPool pool = pools.create();
        for (Exception thrown :
                List.of(new IOException(), new CancellationException(), new CompletionException(new IOException()))) {
            TaskFuture<?> future = pool.submit(failing(thrown));
            assertThatThrownBy(future::join)
                    .isInstanceOf(CompletionException.class)
                    .cause()
                    .isSameAs(thrown);
            assertThat(future.isCompletedExceptionally()).isTrue();
            assertThat(future.isCancelled()).isFalse();
            assertThat(future.cancel(true)).isFalse();
        }
    }

    @Test
    void aStageSeesTheFailureAsOnAPlainFuture() {
        IOException thrown = new IOException();
        TaskFuture<Object> future = pools.create().submit(failing(thrown));
        assertThat(failure(future.thenApply(value -> value))).isSameAs(thrown);
        Throwable seen = result(future.handle((value, e) -> e));
        assertThat(seen instanceof CompletionException ? seen.getCause() : seen).isSameAs(thrown);
    }

    @Test
    void joinOutlastsAnInterruptAndKeepsIt() {
        Gate gate = pools.gate();
        TaskFuture<String> future = pools.create().submit(gate, "done");
        Actor<String> joiner = pools.call(() -> {
            Thread.currentThread().interrupt();
            return future.join() + " " + Thread.interrupted();
        });
        joiner.awaitWaiting();
        gate.open();
        assertThat(joiner.result()).isEqualTo("done true");
    }

    @Test
    void cancellingAFinishedTaskDoesNotInterruptItsSuccessor() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate first = pools.gate();
        TaskFuture<?> cancelled = pool.submit(first);
        first.awaitArrivals(1);
        cancelled.cancel(false);
        first.open();
        TaskFuture<?> finished = pool.submit(NOTHING);
        Gate next = pools.occupy(pool, 1);
        cancelled.cancel(true);
        finished.cancel(true);
        next.open();
        awaitIdle(pool);
        assertThat(next.interrupts()).isZero();
    }

    @Test
    void anInterruptThatTheTaskIgnoresDoesNotReachTheNext() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        TaskFuture<?> deaf = pool.submit(gate::runIgnoringInterrupts);
        TaskFuture<Boolean> next = pool.submit(Thread::interrupted);
        gate.awaitArrivals(1);
        deaf.cancel(true);
        until("the interrupt arrives", () -> gate.interrupts() == 1);
        gate.open();
        assertThat(result(next)).isFalse();
    }

    @Test
    void aTaskCanCancelItself() {
        TaskPool pool = pools.create(b -> b.threads(1));
        CompletableFuture<Future<?>> self = new CompletableFuture<>();
        self.complete(pool.submit(() -> self.join().cancel(true)));
        assertThat(result(pool.submit(Thread::interrupted))).isFalse();
        assertThat(self.join().isCancelled()).isTrue();
    }

    @Test
    void completingAFutureByHandSkipsItsTask() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<String> completed = pool.submit(MUST_NOT_RUN, "task");
        TaskFuture<String> failed = pool.submit(MUST_NOT_RUN, "task");
        IOException thrown = new IOException();
        assertThat(completed.complete("by hand")).isTrue();
        assertThat(completed.complete("again")).isFalse();
        assertThat(failed.completeExceptionally(thrown)).isTrue();
        assertThat(pool.stats().queued()).isZero();
        assertThat(result(completed)).isEqualTo("by hand");
        assertThat(failure(failed)).isSameAs(thrown);
        assertThat(pool.stats().cancelled()).isEqualTo(2);
    }

    @Test
    void completingARunningTasksFutureWakesWaitersWithoutAnInterrupt() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<String> future = pool.submit(gate, "task");
        gate.awaitArrivals(1);
        Actor<String> waiter = pools.<String>call(future::get).awaitWaiting();
        future.complete("by hand");
        assertThat(waiter.result()).isEqualTo("by hand");
        gate.open();
        awaitIdle(pool);
        assertThat(future.join()).isEqualTo("by hand");
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void theJdksOwnWaysToCompleteWakeWaiters() {
        TaskPool pool = pools.create();
        pool.pause();
        assertThat(failure(pool.submit(MUST_NOT_RUN).orTimeout(1, MILLISECONDS)))
                .isInstanceOf(TimeoutException.class);
        assertThat(pool.submit(MUST_NOT_RUN, "task")
                        .completeOnTimeout("late", 1, MILLISECONDS)
                        .join())
                .isEqualTo("late");
        TaskFuture<String> forced = pool.submit(MUST_NOT_RUN, "task");
        Actor<String> waiter = pools.<String>call(forced::get).awaitWaiting();
        forced.obtrudeValue("forced");
        assertThat(waiter.result()).isEqualTo("forced");
    }

    @Test
    void allOfAndAnyOfSeeOurFutures() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<String> slow = pool.submit(gate, "slow");
        TaskFuture<String> quick = pool.submit(() -> "quick");
        CompletableFuture<Void> all = CompletableFuture.allOf(slow, quick);
        assertThat(result(CompletableFuture.anyOf(slow, quick))).isEqualTo("quick");
        assertThat(all).isNotDone();
        gate.open();
        result(all);
    }

    @Test
    void asyncStagesRunOnThePool() {
        TaskPool pool = pools.create();
        CompletableFuture<Thread> first = pool.submit(NOTHING).thenApplyAsync(none -> Thread.currentThread());
        CompletableFuture<Thread> later = first.thenApply(t -> t).copy().handleAsync((t, e) -> Thread.currentThread());
        CompletableFuture<Thread> recovered =
                pool.<Thread>submit(failing(new IOException())).exceptionallyAsync(e -> Thread.currentThread());
        CompletableFuture<Thread> byDefault =
                CompletableFuture.supplyAsync(Thread::currentThread, first.defaultExecutor());
        assertThat(List.of(first, later, recovered, byDefault)).allMatch(stage -> Pools.owns(pool, result(stage)));
        assertThat(List.of(first, later, recovered)).allMatch(TaskFuture.class::isInstance);
    }

    @Test
    void anAsyncStageWithAnExecutorRunsThere() {
        TaskPool other = pools.create();
        Future<Thread> stage = pools.create().submit(NOTHING).thenApplyAsync(none -> Thread.currentThread(), other);
        assertThat(result(stage)).matches(thread -> Pools.owns(other, thread));
    }

    @Test
    void anAsyncStageKeepsThePriorityAndTheName() {
        TaskPool pool = pools.create();
        TaskFuture<?> source = pool.withPriority(LOW).withName("report").submit(NOTHING);
        awaitIdle(pool);
        pool.pause();
        source.thenRunAsync(throwing(new IllegalStateException()));
        assertThat(pool.stats().queued(LOW)).isEqualTo(1);
        pool.close();
        assertThat(pools.takeFailure().taskName()).isEqualTo("report");
    }

    @Test
    void aLongChainOfStagesNeedsNoDeepStack() {
        TaskPool pool = pools.create();
        pool.pause();
        CompletableFuture<Integer> last = pool.submit(() -> 0);
        for (int i = 0; i < 20_000; i++) {
            last = last.thenApply(n -> n + 1);
        }
        pool.resume();
        assertThat(result(last)).isEqualTo(20_000);
    }
}
