package io.millrace.features;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Retries, {@code submitAsync} and scopes under the limits of groups and tenants. */
class RetriesAndScopesInGroupsTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Retry AT_ONCE = Retry.upTo(3).backoff(Duration.ZERO, Duration.ZERO);
    private static final Retry MUCH_LATER = Retry.upTo(3).backoff(HOUR, HOUR);

    @RegisterExtension
    final Pools pools = new Pools();

    private static Object fail() throws IOException {
        throw new IOException("down");
    }

    private static Callable<Object> failingOnce() {
        AtomicBoolean failed = new AtomicBoolean();
        return () -> failed.getAndSet(true) ? "second" : fail();
    }

    @Test
    void aTaskHoldsNoPermitBetweenAttempts() {
        TaskGroup group = pools.create().group("g", g -> g.limit(1));
        TaskFuture<?> retried = group.withKey("k").withRetry(MUCH_LATER).submit(failingOnce());

        assertThat(result(group.submit(() -> group.stats().pendingTimers()))).isEqualTo(1);
        retried.cancel(false);
    }

    @Test
    void aLaterAttemptWaitsUnderItsTenantsLimitAndCanBeCancelledThere() {
        TaskGroup group = pools.create().group("g", g -> g.limit(2).limitPerTenant(1));
        Submitter tenant = group.withTenant("t");
        Gate gate = pools.gate();
        Callable<Object> flaky = failingOnce();
        TaskFuture<?> retried = tenant.withRetry(Retry.upTo(2).backoff(Duration.ofMillis(1), HOUR))
                .submit(() -> {
                    // Urgent, or the second attempt could be due in time to go first.
                    tenant.withPriority(Priority.HIGH).execute(gate);
                    return flaky.call();
                });
        gate.awaitArrivals(1);
        until(
                "the attempt waits",
                () -> group.stats().failed() == 1 && group.stats().queued() == 1);
        stays(() -> assertThat(retried).isNotDone());

        assertThat(group.cancelWaiting()).isEqualTo(1);
        assertThat(retried).isCancelled();
    }

    @Test
    void anOutageInOneGroupDoesNotSpendTheBudgetOfOthers() {
        TaskPool pool = pools.create();
        TaskGroup down = pool.group("down", g -> g.limit(4));
        TaskGroup other = pool.group("other", g -> g.limit(4));
        List<TaskFuture<?>> futures = new ArrayList<>();
        for (Submitter view : List.of(down, other, pool)) {
            for (int i = view == down ? 300 : 90; i > 0; i--) {
                futures.add(view.withRetry(MUCH_LATER).submit(failingOnce()));
            }
            awaitIdle(pool);
        }

        assertThat(down.stats().pendingTimers()).isLessThan(300);
        assertThat(other.stats().pendingTimers()).isEqualTo(90);
        assertThat(pool.stats().pendingTimers() - down.stats().pendingTimers()).isEqualTo(180);
        futures.forEach(future -> future.handle((value, failure) -> true));
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void theLimitCoversACallUntilItsStageCompletes(Config config) {
        TaskPool pool = pools.create(config);
        TaskGroup group = pool.group("g", g -> g.limit(5).queueCapacity(100));
        Queue<CompletableFuture<Integer>> open = new ConcurrentLinkedQueue<>();
        AtomicInteger most = new AtomicInteger();
        List<TaskFuture<Integer>> futures = Stream.generate(() -> group.submitAsync(() -> {
                    CompletableFuture<Integer> reply = new CompletableFuture<>();
                    open.add(reply);
                    most.accumulateAndGet(open.size(), Math::max);
                    return reply;
                }))
                .limit(20)
                .toList();

        for (int left = 20; left > 0; left--) {
            int expected = Math.min(5, left);
            until("the limit is reached", () -> open.size() >= expected);
            open.remove().complete(1);
        }

        futures.forEach(Waits::result);
        assertThat(most).hasValue(5);
        awaitIdle(pool);
        assertThat(group.stats().completed()).isEqualTo(20);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void theHolderOfTheOnlyPermitCanWaitForRetriesAndScopesOfItsGroup(Config config) {
        TaskGroup group = pools.create(config).group("g", g -> g.limit(1).queueCapacity(10));
        Submitter retrying = group.withRetry(AT_ONCE);

        assertThat(result(group.submit(() -> retrying.submit(failingOnce()).get())))
                .isEqualTo("second");
        assertThat(result(group.submit(() -> {
                    try (TaskScope scope = retrying.openScope()) {
                        List<Future<Object>> parts = List.of(
                                scope.submit(failingOnce()),
                                scope.withKey("k").submit(failingOnce()),
                                scope.schedule(failingOnce(), Duration.ofMillis(1)));
                        scope.join();
                        return parts.stream().map(Waits::result).toList();
                    }
                })))
                .containsExactly("second", "second", "second");
    }

    @Test
    void aCancelFreesASubmitterThatWaitsForRoomInAGroup() {
        TaskGroup group = pools.create().group("g", g -> g.limit(1).queueCapacity(1));
        pools.occupy(group, 1);
        group.execute(() -> {});
        try (TaskScope scope = group.openScope()) {
            Actor<TaskFuture<?>> submitter =
                    pools.<TaskFuture<?>>call(() -> scope.submit(() -> {})).awaitWaiting();

            scope.cancel();

            assertThat(submitter.result()).isCancelled();
            assertThat(group.stats().cancelled()).isEqualTo(1);
        }
    }

    @Test
    void oneScopeFansOutOverSeveralGroupsAndLeavesNothingRunning() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        TaskGroup partner = pool.group("partner", g -> g.limit(1));
        CountDownLatch querying = new CountDownLatch(1);
        AtomicInteger inside = new AtomicInteger();
        try (TaskScope scope = pool.openScope()) {
            scope.in(db).submit(() -> {
                inside.incrementAndGet();
                try {
                    querying.countDown();
                    new CountDownLatch(1).await();
                    return 1;
                } finally {
                    inside.decrementAndGet();
                }
            });
            Waits.await(querying);
            assertThat(db.running()).isOne();
            scope.in(partner).submit(() -> {
                throw new IOException("refused");
            });

            assertThatThrownBy(scope::join).hasRootCauseMessage("refused");
            TaskGroup foreign = pools.create().group("db", g -> {});
            assertThatThrownBy(() -> scope.in(foreign)).isInstanceOf(IllegalArgumentException.class);
        }
        assertThat(inside).hasValue(0);
    }

    @Test
    void whileEveryAttemptFailsTheBacklogIsHeldBack() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("partner", g -> g.limit(1));
        group.pause();
        List<Long> starts = new CopyOnWriteArrayList<>();
        Retry retry = Retry.upTo(2).backoff(Duration.ofHours(1), Duration.ofHours(1));
        for (int i = 0; i < 21; i++) {
            group.withRetry(retry)
                    .submit(() -> {
                        starts.add(System.nanoTime());
                        throw new IOException("down");
                    })
                    .handle((value, failure) -> true);
        }

        group.resume();

        until("every task has been tried", () -> starts.size() == 21);
        // A lower bound, which no slow machine can break.
        assertThat(Duration.ofNanos(starts.get(20) - starts.get(19))).isGreaterThanOrEqualTo(Duration.ofMillis(250));
    }

    @Test
    void retriesThatSucceedDoNotUseUpTheBudget() {
        TaskGroup group = pools.create().group("partner", g -> g.limit(4));
        Submitter retrying = group.withRetry(Retry.upTo(2).backoff(Duration.ofNanos(1_000), Duration.ofNanos(1_000)));
        for (int i = 0; i < 400; i++) {
            assertThat(Waits.result(retrying.submit(failsOnce()))).isTrue();
        }
        List<TaskFuture<Boolean>> together =
                Stream.generate(() -> retrying.submit(failsOnce())).limit(50).toList();

        assertThat(together)
                .allSatisfy(future -> assertThat(Waits.result(future)).isTrue());
    }

    @Test
    void closingWaitsForRetriesThatAreDueSoon() {
        TaskPool pool = pools.create();
        Submitter retrying = pool.group("partner", g -> g.limit(4)).withRetry(Retry.upTo(3));
        List<TaskFuture<Boolean>> futures =
                Stream.generate(() -> retrying.submit(failsOnce())).limit(10).toList();

        pool.close();

        assertThat(futures)
                .allSatisfy(future -> assertThat(future.getNow(false)).isTrue());
    }

    @Test
    void closingEndsATaskThatWouldBeRetriedForEver() {
        TaskPool pool = pools.create();
        Retry endless = Retry.upTo(Integer.MAX_VALUE).backoff(Duration.ofNanos(1), Duration.ofNanos(1));
        TaskFuture<?> future = pool.withRetry(endless).submit(() -> {
            throw new IOException("down");
        });
        TaskFuture<Throwable> failure = future.handle((value, thrown) -> thrown);

        pool.close();

        assertThat(failure.getNow(null)).isInstanceOf(IOException.class);
    }

    private static Callable<Boolean> failsOnce() {
        AtomicInteger attempts = new AtomicInteger();
        return () -> {
            if (attempts.incrementAndGet() == 1) {
                throw new IOException("once");
            }
            return true;
        };
    }
}
