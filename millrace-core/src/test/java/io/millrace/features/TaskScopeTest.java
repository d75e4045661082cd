package io.millrace.features;

import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.TaskScope;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.GraphRun;
import io.millrace.graph.NodeFailedException;
import io.millrace.graph.TaskGraph;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link TaskScope}, and guarantee 31. */
class TaskScopeTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @RegisterExtension
    final Pools pools = new Pools();

    private final IllegalStateException boom = new IllegalStateException("boom");

    private Object fail() {
        throw boom;
    }

    private static Throwable failureOf(TaskScope scope) {
        Throwable thrown = catchThrowable(scope::join);
        assertThat(thrown).isInstanceOf(ExecutionException.class);
        return thrown.getCause();
    }

    private static int tree(TaskPool pool, int depth) throws Exception {
        if (depth == 0) {
            return 1;
        }
        try (TaskScope scope = pool.openScope()) {
            TaskFuture<Integer> left = scope.submit(() -> tree(pool, depth - 1));
            TaskFuture<Integer> right = scope.submit(() -> tree(pool, depth - 1));
            scope.join();
            return left.getNow(0) + right.getNow(0);
        }
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void workersThatJoinScopesDoNotDeadlock(Config config) {
        TaskPool pool = pools.create(config);

        assertThat(result(pool.submit(() -> tree(pool, 5)))).isEqualTo(32);
    }

    @Test
    void theOnlyWorkerCanJoinTimersRetriesCallsAndTasksThatComeLater() {
        TaskPool pool = pools.create(b -> b.threads(1));
        AtomicInteger attempts = new AtomicInteger();
        Queue<String> ran = new ConcurrentLinkedQueue<>();

        result(pool.submit(() -> {
            try (TaskScope scope = pool.openScope()) {
                pool.withKey("k")
                        .withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO))
                        .submit(() -> attempts.incrementAndGet() == 1 ? fail() : 2);
                scope.withKey("k").execute(() -> ran.add("behind a retry"));
                scope.schedule(() -> ran.add("timer"), Duration.ofMillis(5));
                scope.submitAsync(() -> pool.submit(() -> ran.add("stage")));
                scope.execute(() -> scope.execute(() -> ran.add("later")));
                scope.join();
                return assertThat(ran).hasSize(4);
            }
        }));
    }

    @Test
    void theFirstFailureCancelsTheRestAndNothingElse() {
        TaskPool pool = pools.create(b -> b.threads(3));
        Gate outside = pools.occupy(pool, 1);
        Gate inside = pools.gate();
        try (TaskScope scope = pool.openScope()) {
            List<Future<?>> rest = List.of(
                    scope.withKey("k").submit(inside),
                    scope.withKey("k").submit(inside),
                    scope.schedule(inside, HOUR),
                    scope.scheduleAtFixedRate(inside, HOUR, HOUR));
            TaskFuture<String> behind = pool.withKey("k").submit(() -> "outside");
            inside.awaitArrivals(1);
            scope.withPriority(Priority.HIGH).submit(this::fail);

            assertThat(failureOf(scope)).isSameAs(boom);
            assertThat(rest).allMatch(Future::isCancelled);
            assertThat(result(behind)).isEqualTo("outside");
        }
        assertThat(List.of(inside.arrivals(), inside.interrupts(), outside.interrupts()))
                .containsExactly(1, 1, 0);
    }

    @Test
    void aSubmissionAfterTheFailureIsCancelledAndOneAfterCloseIsRefused() {
        TaskScope scope = pools.create().openScope();
        Gate never = pools.gate();
        FutureTask<?> ownFuture = new FutureTask<>(never, null);
        scope.submit(this::fail);
        failureOf(scope);

        scope.execute(ownFuture);
        assertThat(List.<Future<?>>of(
                        ownFuture,
                        scope.submit(never),
                        scope.withKey("k").submit(never),
                        scope.withRetry(Retry.upTo(2)).submit(never),
                        scope.schedule(never, HOUR),
                        scope.scheduleAtFixedRate(never, HOUR, HOUR),
                        scope.forEach(0, 9, i -> never.run())))
                .allMatch(Future::isCancelled);
        assertThat(failureOf(scope)).isSameAs(boom);
        scope.close();

        assertThatThrownBy(() -> scope.execute(never)).isInstanceOf(TaskRejectedException.class);
        assertThatThrownBy(scope::join).hasMessageContaining("closed");
        assertThat(never.arrivals()).isZero();
    }

    @Test
    void aSubmitterThatWaitsForRoomIsLetGoByACancel() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        pools.occupy(pool, 1);
        try (TaskScope scope = pool.openScope()) {
            Actor<TaskFuture<?>> submitter =
                    pools.<TaskFuture<?>>call(() -> scope.submit(() -> {})).awaitWaiting();

            scope.cancel();

            assertThat(submitter.result()).isCancelled();
            assertThatThrownBy(scope::join).isInstanceOf(CancellationException.class);
        }
    }

    @Test
    void closeWaitsForATaskThatIgnoresItsInterruptEvenIfTheCloserIsInterrupted() {
        TaskScope scope = pools.create().openScope();
        Gate gate = pools.gate();
        scope.submit(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);

        Actor<Boolean> closer = pools.call(() -> {
                    Thread.currentThread().interrupt();
                    scope.close();
                    return gate.isOpen() && Thread.interrupted();
                })
                .awaitWaiting();
        until("the interrupt", () -> gate.interrupts() == 1);
        stays(() -> assertThat(closer.isDone()).isFalse());
        gate.open();

        assertThat(closer.result()).isTrue();
    }

    @Test
    void closeReachesWorkWhoseFutureHasEndedBefore() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        CompletableFuture<String> reply = new CompletableFuture<>();
        try (TaskScope scope = pool.openScope()) {
            List<Future<?>> futures = List.of(scope.submitAsync(() -> reply), scope.submit(gate));
            gate.awaitArrivals(1);
            until("the stage is awaited", () -> reply.getNumberOfDependents() > 0);
            futures.forEach(future -> future.cancel(false));
        }
        assertThat(gate.interrupts()).isEqualTo(1);
        assertThat(reply).isCancelled();
    }

    @Test
    void atTheDeadlineTheRestIsCancelled() {
        try (TaskScope scope = pools.create().openScope()) {
            TaskFuture<?> slow = scope.submit(pools.gate());

            assertThatThrownBy(() -> scope.join(Duration.ofMillis(10)))
                    .isInstanceOf(TimeoutException.class)
                    .hasMessageContaining("10 ms");
            assertThat(slow).isCancelled();
        }
    }

    @Test
    void aScopeCanBeJoinedAgainAndACancelledTaskIsNoFailure() throws Exception {
        try (TaskScope scope = pools.create().openScope()) {
            scope.schedule(() -> {}, HOUR).cancel(false);
            scope.join(HOUR);
            TaskFuture<Integer> next = scope.submit(() -> 2);
            scope.join();

            assertThat(next).isCompletedWithValue(2);
        }
    }

    static List<Named<BiConsumer<TaskScope, Runnable>>> waysToFail() {
        Retry twice = Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO);
        return List.of(
                Named.of("fork", TaskScope::fork),
                Named.of("timer", (scope, task) -> scope.schedule(task, Duration.ofMillis(1))),
                Named.of("forEach", (scope, task) -> scope.forEach(0, 9, i -> task.run())),
                Named.of("retry", (scope, task) -> scope.withRetry(twice).submit(task)),
                Named.of("submitAsync", (scope, task) -> scope.submitAsync(() -> CompletableFuture.runAsync(task))),
                Named.of("unowned", (scope, task) -> scope.unowned().submit(task)));
    }

    @ParameterizedTest
    @MethodSource("waysToFail")
    void everyKindOfTaskFailsItsScopeAndJoinReadsTheFailure(BiConsumer<TaskScope, Runnable> submit) {
        try (TaskScope scope = pools.create().openScope()) {
            submit.accept(scope, this::fail);

            assertThat(failureOf(scope)).isSameAs(boom);
        }
    }

    @Test
    void aTaskWithNoFutureToReadIsReportedAsWell() {
        TaskPool pool = pools.create();
        try (TaskScope executed = pool.openScope();
                TaskScope periodic = pool.openScope()) {
            executed.execute(this::fail);
            periodic.scheduleAtFixedRate(this::fail, Duration.ZERO, HOUR);

            assertThat(List.of(
                            failureOf(executed),
                            failureOf(periodic),
                            pools.takeFailure().cause(),
                            pools.takeFailure().cause()))
                    .containsOnly(boom);
        }
    }

    @Test
    void aFailureIsNotSilentIfNobodyJoins() {
        TaskPool pool = pools.create();
        try (TaskScope scope = pool.openScope()) {
            until("it has failed", scope.submit(this::fail)::isDone);
        }
        pool.close();

        assertThat(pools.takeFailure().cause()).isSameAs(boom);
    }

    @Test
    void aFailureThatIsRetriedDoesNotFailTheScopeAndCloseEndsTheRetries() {
        TaskPool pool = pools.create();
        TaskFuture<?> retried;
        try (TaskScope scope = pool.withRetry(Retry.upTo(2).backoff(HOUR, HOUR)).openScope()) {
            retried = scope.submit(this::fail);
            until("a retry is pending", () -> pool.stats().pendingTimers() == 1);

            assertThat(result(scope.submit(() -> "still open"))).isEqualTo("still open");
        }
        assertThat(retried).isCancelled();
        assertThat(pool.stats().pendingTimers()).isZero();
    }

    @Test
    void aGraphThatFailsFailsItsScope() {
        GraphBuilder steps = TaskGraph.builder("g");
        steps.add("bad", this::fail);
        try (TaskScope scope = pools.create().openScope()) {
            GraphRun run = steps.build().run(scope);

            assertThat(failureOf(scope)).isInstanceOf(NodeFailedException.class);
            assertThat(run).isDone();
        }
    }

    @Test
    void aCallWhoseStageIsOpenWhenThePoolStopsFailsItsScope() {
        TaskPool pool = pools.create();
        CompletableFuture<Integer> reply = new CompletableFuture<>();
        try (TaskScope scope = pool.openScope()) {
            scope.submitAsync(() -> reply);
            until("the pool waits for the stage", () -> reply.getNumberOfDependents() > 0);

            pool.shutdownNow();

            assertThat(failureOf(scope)).isInstanceOf(CancellationException.class);
        }
    }

    @Test
    void aTaskThatThePoolEndsFailsItsScope() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.discard()));
        pools.occupy(pool, 1);
        try (TaskScope expired = pool.openScope();
                TaskScope dropped = pool.openScope();
                TaskScope closed = pool.openScope();
                TaskScope stopped = pool.openScope()) {
            expired.withQueueTimeout(Duration.ofMillis(1)).submit(() -> {});
            assertThat(failureOf(expired)).isInstanceOf(TimeoutException.class);

            stopped.submit(() -> {});
            dropped.submit(() -> {});
            assertThat(failureOf(dropped)).hasMessageContaining("Dropped");

            closed.schedule(() -> {}, HOUR);
            pool.shutdownWithin(Duration.ZERO);
            assertThat(failureOf(closed)).hasMessageContaining("closed");
            assertThat(failureOf(stopped)).hasMessageContaining("stopped");
        }
    }

    @Test
    void aCancelReachesScopesThatItsTasksOpenedEvenOnAnotherPoolAndLeftOpen() {
        TaskPool other = pools.create();
        Gate gate = pools.gate();
        AtomicBoolean returned = new AtomicBoolean();
        try (TaskScope scope = pools.create().openScope()) {
            result(scope.submit(() -> other.openScope().submit(() -> {
                gate.run();
                Thread.interrupted();
                LockSupport.parkNanos(20_000_000); // So that a close which did not wait would be seen.
                returned.set(true);
            })));
            gate.awaitArrivals(1);

            scope.cancel();
            until("the interrupt", () -> gate.interrupts() == 1);
        }
        assertThat(returned).isTrue();
    }

    @Test
    void anInnerScopesFailureStaysInsideIt() throws Exception {
        TaskPool pool = pools.create();
        try (TaskScope outer = pool.openScope()) {
            try (TaskScope inner = outer.openScope()) {
                inner.submit(this::fail);
                failureOf(inner);
            }
            TaskFuture<Throwable> handled = outer.submit(() -> {
                try (TaskScope inner = pool.openScope()) {
                    inner.submit(this::fail);
                    return failureOf(inner);
                }
            });
            outer.join();

            assertThat(handled).isCompletedWithValue(boom);
        }
    }

    @Test
    void aTaskThatOnlySharesAStackWithTheScopesTaskOpensNoChildOfIt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskScope unrelated;
        try (TaskScope scope = pool.openScope()) {
            unrelated = result(scope.submit(() -> pool.fork(pool::openScope).get()));
        }
        assertThat(result(unrelated.submit(() -> "open"))).isEqualTo("open");
        unrelated.close();
    }

    @Test
    void aScopesOwnTaskCanCloseItButNotJoinIt() {
        TaskScope scope = pools.create().openScope();
        CountDownLatch closed = new CountDownLatch(1);

        assertThat(result(scope.submit(() -> catchThrowable(scope::join)))).hasMessageContaining("wait for itself");
        scope.execute(() -> {
            scope.close();
            closed.countDown();
        });

        await(closed);
    }

    @Test
    void aJoinForALaterTaskOfTheJoinersKeyIsRefused() {
        Submitter keyed = pools.create().withKey("k");

        assertThat(failure(keyed.submit(() -> {
                    try (TaskScope scope = keyed.openScope()) {
                        scope.execute(() -> {});
                        scope.join();
                        return null;
                    }
                })))
                .hasMessageContaining("its own key");
    }

    @Test
    void aPlainFuturesTaskIsRunWithAnInterruptRatherThanLeftOpen() {
        TaskPool pool = pools.create(b -> b.threads(1));

        assertThat(result(pool.submit(() -> {
                    try (TaskScope scope = pool.openScope()) {
                        return CompletableFuture.supplyAsync(Thread::interrupted, scope);
                    }
                })))
                .isCompletedWithValue(true);
    }

    @Test
    void aClosedScopeIsNotKeptByItsParent() {
        try (TaskScope outer = pools.create().openScope()) {
            WeakReference<TaskScope> inner = new WeakReference<>(outer.openScope());
            inner.get().close();

            untilCollected(inner);
        }
    }
}
