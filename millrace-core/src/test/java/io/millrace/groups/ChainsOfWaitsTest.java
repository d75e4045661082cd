package io.millrace.groups;

import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Guarantee 29, where the wait leads through other groups, other tenants, plain tasks or virtual threads. */
class ChainsOfWaitsTest {
    @RegisterExtension
    final Pools pools = new Pools();

    /** Each task submits the next and waits for it. The result is how many there were. */
    private static Callable<Integer> chain(Submitter... views) {
        Callable<Integer> rest = () -> 0;
        for (int i = views.length - 1; i >= 0; i--) {
            Submitter view = views[i];
            Callable<Integer> next = rest;
            rest = () -> 1 + view.submit(next).get();
        }
        return rest;
    }

    private static Callable<Integer> afterMeeting(CountDownLatch all, Callable<Integer> then) {
        return () -> {
            all.countDown();
            await(all);
            return then.call();
        };
    }

    private static Callable<Integer> overfill(Submitter view) {
        return () -> {
            for (int i = 0; i < 5; i++) {
                view.execute(() -> {});
            }
            return 5;
        };
    }

    @Test
    void aWorkerWithNoPermitBorrowsFromTheHolderThatWaitsForIt() {
        TaskPool pool = pools.create(b -> b.threads(2));
        TaskGroup db = pool.group("db", g -> g.limit(1));
        CountDownLatch both = new CountDownLatch(2);

        TaskFuture<Integer> holder = db.submit(() -> {
            TaskFuture<Integer> plain = pool.submit(afterMeeting(both, chain(db)));
            return afterMeeting(both, plain::get).call();
        });

        assertThat(result(holder)).isEqualTo(1);
    }

    @Test
    void aHolderLendsWhileAForkOfAnotherGroupRunsOnItsStack() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        TaskGroup other = pool.group("other", g -> g.limit(1));

        assertThat(result(other.submit(
                        () -> db.fork(() -> other.fork(chain(db)).get()).get())))
                .isEqualTo(1);
    }

    @Test
    void oneThreadServesAChainThroughSeveralGroups() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup db = pool.group("db", g -> g.limit(1));
        TaskGroup other = pool.group("other", g -> g.limit(1));

        assertThat(result(db.submit(() -> {
                    try (TaskScope scope = pool.openScope()) {
                        TaskFuture<Integer> first = scope.submit(chain(other, db, pool, other));
                        TaskFuture<Integer> second = scope.submit(chain(other, db));
                        scope.join();
                        return first.get() + second.get();
                    }
                })))
                .isEqualTo(6);
    }

    @Test
    void aHolderThatClosesAScopeLendsToWhatACancelledTaskStillNeeds() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        CountDownLatch started = new CountDownLatch(1);
        AtomicInteger cleanUps = new AtomicInteger();

        result(db.submit(() -> {
            try (TaskScope scope = pool.openScope()) {
                scope.submit(() -> {
                    started.countDown();
                    try {
                        new CountDownLatch(1).await();
                    } catch (InterruptedException cancelled) {
                        db.submit(cleanUps::incrementAndGet).join();
                    }
                });
                await(started);
            }
        }));

        assertThat(cleanUps).hasValue(1);
    }

    @Test
    void aWorkerPassesTheCapacityOfAGroupWhoseOnlyHolderIsACallerThatWaitsForIt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup db = pool.group("db", g -> g.limit(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        CountDownLatch both = new CountDownLatch(2);
        TaskFuture<Integer> onWorker = pool.submit(afterMeeting(both, overfill(db)));
        until("the worker is taken", () -> both.getCount() == 1);

        Actor<TaskFuture<Integer>> caller = pools.call(() -> db.submit(afterMeeting(both, onWorker::get)));

        assertThat(result(caller.result())).isEqualTo(5);
    }

    @Test
    void aTenantsPlaceIsLentOnThroughAnotherTenantsTask() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1).limitPerTenant(1));
        Submitter a = group.withTenant("a");

        assertThat(result(a.submit(chain(group.withTenant("b"), group, a)))).isEqualTo(3);
    }

    @Test
    void aPlaceIsLentThroughAnAttemptThatHasTimedOutAndStillRuns() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1));
        Gate untilItsTimeout = pools.gate();
        Submitter retrying = pool.withRunTimeout(Duration.ofMillis(20))
                .withRetry(
                        Retry.upTo(1_000).backoff(Duration.ZERO, Duration.ZERO).withoutBudget());
        Callable<String> attempt = () -> {
            if (untilItsTimeout.arrivals() > 0) {
                return "a later attempt";
            }
            untilItsTimeout.run();
            return db.submit(() -> "too late").join();
        };

        assertThat(result(db.submit(() -> retrying.submit(attempt).get()))).isEqualTo("a later attempt");
    }

    @Test
    void tenantsThatWaitForEachOtherGoOn() {
        TaskGroup group = pools.create().group("db", g -> g.limitPerTenant(1));
        Submitter a = group.withTenant("a");
        Submitter b = group.withTenant("b");
        CountDownLatch both = new CountDownLatch(2);

        List<TaskFuture<Integer>> futures =
                List.of(a.submit(afterMeeting(both, chain(b))), b.submit(afterMeeting(both, chain(a))));

        assertThat(futures).map(Waits::result).containsExactly(1, 1);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void theLastWorkerRunsWhatAVirtualTaskNeedsOfIt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup io = pool.group("io", g -> g.limit(1).virtualThreads());
        CountDownLatch both = new CountDownLatch(2);

        List<TaskFuture<Integer>> futures =
                List.of(pool.submit(afterMeeting(both, chain(io, pool))), io.submit(afterMeeting(both, chain(pool))));

        assertThat(futures).map(Waits::result).containsExactly(2, 1);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void tasksThatFillAPoolsLimitOfVirtualThreadsLendTheirPlaces() {
        TaskPool pool = pools.create(b -> b.virtualThreads().threads(2));
        TaskGroup db = pool.group("db", g -> g.limit(1));
        AtomicInteger running = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        Callable<Integer> leaf = () -> {
            most.accumulateAndGet(running.incrementAndGet(), Math::max);
            Thread.yield();
            running.decrementAndGet();
            return 1;
        };

        List<TaskFuture<Integer>> futures = Stream.generate(() -> pool.submit(
                        () -> chain(db, db, pool).call() + db.submit(leaf).get()))
                .limit(20)
                .toList();

        assertThat(futures).map(Waits::result).containsOnly(4);
        assertThat(most).hasValueLessThanOrEqualTo(2);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void anOpenStageHasNoPlaceInAPoolsLimitOfVirtualThreads() {
        TaskPool pool = pools.create(b -> b.virtualThreads().threads(1));
        CompletableFuture<Integer> reply = new CompletableFuture<>();
        TaskFuture<Integer> plain = pool.submitAsync(() -> reply);
        assertThat(result(pool.submit(() -> 1))).isEqualTo(1);
        TaskGroup partner = pool.group("partner", g -> g.weight(2));
        TaskFuture<Integer> grouped = partner.submitAsync(() -> reply);

        partner.execute(() -> reply.complete(2));

        assertThat(List.of(plain, grouped)).map(Waits::result).containsOnly(2);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void theOnlyWorkerPassesAVirtualGroupsCapacityBehindAKeyThatNeedsIt() {
        TaskPool pool = pools.create(b -> b.threads(1).whenFull(Overflow.block()));
        TaskGroup io = pool.group("io", g -> g.virtualThreads().queueCapacity(0));

        TaskFuture<TaskFuture<Integer>> submitter = pool.submit(() -> {
            pool.withKey("key").execute(() -> {});
            return io.withKey("key").submit(() -> 1);
        });

        assertThat(result(result(submitter))).isEqualTo(1);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aVirtualTaskPassesACapacityThatOnlyTasksWaitingForItCouldFree() {
        TaskPool mixed = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.block()));
        TaskGroup io = mixed.group("io", g -> g.virtualThreads());
        TaskPool virtual =
                pools.create(b -> b.virtualThreads().threads(1).queueCapacity(1).whenFull(Overflow.block()));
        TaskGroup db = virtual.group("db", g -> g.limit(8));

        assertThat(result(mixed.submit(() -> io.submit(overfill(mixed)).get()))).isEqualTo(5);
        assertThat(result(virtual.submit(overfill(db)))).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true"})
    @EnabledForJreRange(minVersion = 21)
    void aRingOfFullPoolsIsBrokenWhereItLeadsThroughVirtualThreads(boolean firstIsVirtual, boolean secondIsVirtual) {
        TaskPool first = alwaysFull(firstIsVirtual);
        TaskPool second = alwaysFull(secondIsVirtual);

        assertThat(result(first.submit(
                        () -> second.submit(() -> first.submit(() -> 1).get()).get())))
                .isEqualTo(1);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aChainOfFullPoolsThatIsNoRingKeepsItsBackPressure() {
        TaskPool first = alwaysFull(true);
        TaskPool second = alwaysFull(true);
        TaskFuture<Integer> reply = second.newFuture();
        second.submit(() -> reply.get());
        TaskFuture<?> feeder = first.submit(() -> second.execute(() -> {}));
        Actor<Void> outsider = pools.run(() -> first.execute(() -> {})).awaitWaiting();

        Waits.stays(() -> assertThat(feeder.isDone() || outsider.isDone()).isFalse());
        reply.complete(1);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aVirtualChildPassesTheCapacityWhileItsParentWaitsInAWayThatThePoolCannotSee() {
        TaskGroup calls = pools.create()
                .group(
                        "calls",
                        g -> g.virtualThreads().limit(2).queueCapacity(0).whenFull(Overflow.block()));

        TaskFuture<Integer> parent = calls.submit(
                () -> result(calls.submit(() -> calls.submit(() -> 1).get())));

        assertThat(result(parent)).isEqualTo(1);
    }

    @Test
    void aHolderLendsToAStageThatWaitsForRoomInAGroupWithNoQueue() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(1).queueCapacity(0).whenFull(Overflow.block()));
        TaskFuture<Integer> source = pools.create().newFuture();
        TaskFuture<Integer> stage = source.thenApplyAsync(one -> one + 1, db);
        CompletableFuture<Thread> holder = new CompletableFuture<>();
        TaskFuture<Integer> waiter = db.submit(() -> {
            holder.complete(Thread.currentThread());
            return stage.get();
        });
        Waits.untilWaiting(result(holder));

        pools.call(() -> source.complete(1)).result();

        assertThat(result(waiter)).isEqualTo(2);
    }

    private TaskPool alwaysFull(boolean virtual) {
        return pools.create(b ->
                (virtual ? b.virtualThreads() : b).threads(1).queueCapacity(0).whenFull(Overflow.block()));
    }
}
