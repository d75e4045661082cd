package io.millrace.groups;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.GroupBuilder;
import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Guarantee 32. On Java 21 and later, the tests that take a {@code Config} run in this mode too. */
class VirtualModeTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    @EnabledForJreRange(maxVersion = 20)
    void beforeJava21TheCallThrowsAndSaysWhy() {
        assertThatThrownBy(() -> TaskPool.builder("old").virtualThreads())
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContaining("needs Java 21");
        assertThatThrownBy(() -> pools.create().group("old", GroupBuilder::virtualThreads))
                .hasMessageContaining("needs Java 21");
    }

    @Test
    void workersCannotInheritThreadLocals() {
        assertThatThrownBy(() -> TaskPool.builder("workers").inheritThreadLocals())
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("needs virtualThreads()");
    }

    @Nested
    @EnabledForJreRange(minVersion = 21)
    class FromJava21 {
        private static boolean isVirtual(Thread thread) {
            return thread.toString().startsWith("VirtualThread");
        }

        @Test
        void itsSettingsSayHowManyRunAtOnce() {
            assertThat(pools.create(PoolBuilder::virtualThreads).config().maxConcurrency())
                    .isEqualTo(100_000);
            assertThat(pools.create(b -> b.virtualThreads().threads(7)).config().maxConcurrency())
                    .isEqualTo(7);
        }

        @Test
        void itKeepsNoMinimumOfThreads() {
            TaskPool pool = pools.create(b -> b.virtualThreads().threads(7));
            assertThat(pool.config().minThreads()).isZero();
            assertThat(pool.config().toString()).contains("threads 0..7");
        }

        private void occupy(Submitter submitter, int tasks) {
            Gate gate = pools.gate();
            for (int i = 0; i < tasks; i++) {
                submitter.execute(gate);
            }
            gate.awaitArrivals(tasks);
        }

        @Test
        void itsTextCountsItsVirtualThreads() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            occupy(pool, 2);
            assertThat(pool.toString()).endsWith("threads 2]");
        }

        private static void assertRefusal(Submitter submitter, String ending) {
            assertThatThrownBy(() -> submitter.withName("late").execute(() -> {}))
                    .hasMessageEndingWith(ending);
        }

        @Test
        void aRefusalAtThePoolsLimitCountsTheThreadsOfAllItsGroups() {
            TaskPool pool = pools.create(
                    b -> b.virtualThreads().threads(4).queueCapacity(0).whenFull(Overflow.reject()));
            TaskGroup db = pool.group("db", g -> g.limit(3));
            occupy(pool, 3);
            occupy(db, 1);

            String refused = ") refused task 'late': the task could not start at once, and ";
            assertRefusal(pool, "(running, 4 of 4 virtual threads" + refused + "the pool lets none wait");
            assertRefusal(
                    db,
                    "(running, 4 of 4 virtual threads, 1 of 3 tasks running in group 'db'" + refused
                            + "group 'db' lets none wait");
        }

        @Test
        void aRefusalInAPoolWithNoLimitGivesTheOneInForce() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            occupy(pool, 2);
            pool.shutdown();

            assertRefusal(pool, ", 2 of 100000 virtual threads) refused task 'late': it has been shut down");
        }

        @Test
        void aRefusalInAVirtualGroupSaysNothingOfWorkers() {
            TaskGroup db = pools.create()
                    .group(
                            "db",
                            g -> g.virtualThreads().limit(2).queueCapacity(1).whenFull(Overflow.reject()));
            occupy(db, 2);
            db.execute(() -> {});

            assertRefusal(
                    db,
                    "(running, 2 of 2 tasks running in group 'db') refused task 'late': the NORMAL queue of group 'db'"
                            + " (capacity 1) is full");
        }

        @Test
        void onRequestATaskInheritsFromItsOwnSubmitterWhoeverStartsIt() {
            ThreadLocal<String> user = new InheritableThreadLocal<>();
            TaskPool pool =
                    pools.create(b -> b.virtualThreads().inheritThreadLocals().threads(1));
            Gate gate = pools.gate();
            AtomicBoolean failed = new AtomicBoolean();
            Callable<String> flaky = () -> {
                if (!failed.getAndSet(true)) {
                    user.set("changed by the first attempt");
                    throw new IOException("down");
                }
                return user.get();
            };
            user.set("ahead");
            TaskFuture<?> ahead = pool.submit(gate);
            gate.awaitArrivals(1);

            user.set("submitter");
            List<Future<String>> seen = List.of(
                    pool.submit(user::get),
                    pool.withKey("key").submit(user::get),
                    pool.group("db", g -> g.limit(1)).withTenant("t").submit(user::get),
                    pool.schedule(user::get, Duration.ofMillis(1)),
                    pool.withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO))
                            .submit(flaky),
                    CompletableFuture.supplyAsync(user::get, pool),
                    ahead.thenApplyAsync(done -> user.get()));
            CompletableFuture<String> periodic = new CompletableFuture<>();
            Future<?> schedule = pool.scheduleAtFixedRate(() -> periodic.complete(user.get()), 0, 1, TimeUnit.HOURS);
            user.remove();
            Future<String> ofNobody = pool.submit(user::get);
            gate.open();

            assertThat(seen.stream().map(Waits::result)).containsOnly("submitter");
            assertThat(result(ofNobody)).isNull();
            assertThat(result(periodic)).isNull();
            schedule.cancel(false);
        }

        @Test
        void aRetryInheritsNothingFromTheThreadThatAnOverflowHandlerUsed() {
            ThreadLocal<String> user = new InheritableThreadLocal<>();
            CompletableFuture<Runnable> taken = new CompletableFuture<>();
            TaskPool pool = pools.create(b -> b.virtualThreads()
                    .inheritThreadLocals()
                    .threads(1)
                    .queueCapacity(0)
                    .whenFull(Overflow.handler((task, full) -> taken.complete(task))));
            Gate gate = pools.occupy(pool, 1);
            AtomicBoolean failed = new AtomicBoolean();

            user.set("submitter");
            Future<String> seen = pool.withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO))
                    .submit(() -> {
                        if (!failed.getAndSet(true)) {
                            throw new IOException("down");
                        }
                        return user.get();
                    });
            user.set("someone else");
            result(taken).run();
            user.remove();
            gate.open();

            assertThat(result(seen)).isEqualTo("submitter");
        }

        @Test
        void byDefaultItInheritsNothing() {
            ThreadLocal<String> user = new InheritableThreadLocal<>();
            user.set("submitter");
            Future<String> seen = pools.create(PoolBuilder::virtualThreads).submit(user::get);
            user.remove();

            assertThat(result(seen)).isNull();
        }

        @Test
        void eachTaskGetsANewVirtualThreadAndNoWorkerIsStarted() {
            TaskPool pool = pools.create(b -> b.threads(2).virtualThreads());

            List<Thread> threads = Stream.<Future<Thread>>of(
                            pool.submit(Thread::currentThread),
                            pool.withKey("key").submit(Thread::currentThread),
                            pool.withKey("key").submit(Thread::currentThread),
                            pool.schedule(Thread::currentThread, Duration.ofMillis(1)),
                            pool.group("db", g -> g.limit(1)).submit(Thread::currentThread),
                            pool.submit(() -> 1).thenApplyAsync(one -> Thread.currentThread()))
                    .map(Waits::result)
                    .toList();

            assertThat(threads).doesNotHaveDuplicates().allMatch(FromJava21::isVirtual);
            assertThat(pool.stats().threadsStarted()).isZero();
            assertThatThrownBy(() -> pools.create().reconfigure(PoolBuilder::virtualThreads))
                    .hasMessageContaining("virtualThreads is fixed");
        }

        @Test
        void oneGroupBlocksOnThousandsOfThreadsWhileTheWorkersCompute() {
            TaskPool pool = pools.create(b -> b.threads(1));
            TaskGroup calls = pool.group("calls", GroupBuilder::virtualThreads);

            Gate gate = pools.occupy(calls, 3_000);

            assertThat(isVirtual(result(pool.submit(Thread::currentThread)))).isFalse();
            assertThat(calls.stats().busyThreads()).isEqualTo(3_000);
            gate.open();
        }

        @Test
        void thePoolsLimitHoldsAcrossItsGroups() {
            TaskPool pool = pools.create(b -> b.threads(3).virtualThreads());
            Gate gate = pools.gate();
            List<Submitter> ways = List.of(pool, pool.group("a", g -> {}), pool.group("b", g -> g.limit(5)));
            IntStream.range(0, 12).forEach(i -> ways.get(i % 3).execute(gate));

            gate.awaitArrivals(3);

            stays(() -> assertThat(gate.arrivals()).isEqualTo(3));
            gate.open();
            gate.awaitArrivals(12);
        }

        @Test
        void cancellingTimingOutAndStoppingInterruptTheTask() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            Gate gate = pools.gate();
            TaskFuture<?> cancelled = pool.submit(gate);
            gate.awaitArrivals(1);
            pool.execute(gate);
            pool.submit(gate);
            gate.awaitArrivals(3);

            cancelled.cancel(true);
            assertThat(failure(pool.withRunTimeout(Duration.ofMillis(5)).submit(gate)))
                    .isInstanceOf(TimeoutException.class);
            until("two are interrupted", () -> gate.interrupts() == 2);
            pool.shutdownNow();

            until("all are interrupted", () -> gate.interrupts() == 4);
        }

        @Test
        void closeWaitsForRunningTasksUnlessOneOfThemCallsIt() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            Gate gate = pools.occupy(pool, 1);
            result(pool.submit(pool::close));

            Actor<Void> closer = pools.run(pool::close).awaitWaiting();

            stays(() -> assertThat(pool.isTerminated()).isFalse());
            gate.open();
            closer.result();
            assertThat(pool.isTerminated()).isTrue();
        }

        @ParameterizedTest
        @EnumSource
        void parentsThatHoldEveryPermitGetTheirChildrenRun(GroupWaitsTest.Wait wait) {
            TaskPool pool = pools.create(b -> b.threads(2).virtualThreads());

            Stream.<TaskFuture<?>>generate(() -> pool.submit(() -> wait.action.accept(pool)))
                    .limit(10)
                    .toList()
                    .forEach(Waits::result);
        }

        @Test
        void aLoopRunsOnSeveralThreadsAtOnce() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            Phaser all = new Phaser(8);

            result(pool.forEach(0, 8, i -> all.arriveAndAwaitAdvance()));

            assertThat(all.getPhase()).isOne();
        }

        @Test
        void aLoopOfTinyActionsDoesNotMakeAThreadForEach() {
            TaskPool pool = pools.create(PoolBuilder::virtualThreads);
            int[] seen = new int[2_000_000];

            result(pool.forEach(0, seen.length, i -> seen[i]++));

            assertThat(IntStream.of(seen).allMatch(times -> times == 1)).isTrue();
            assertThat(pool.stats().accepted()).isLessThan(seen.length / 2);
        }

        @Test
        void aStuckKeyDoesNotTakeTheOthersRoom() {
            TaskPool pool = pools.create(b ->
                    b.threads(1).queueCapacity(4).whenFull(Overflow.reject()).virtualThreads());
            Gate gate = pools.occupy(pool.withKey("stuck"), 1);
            for (int i = 0; i < 4; i++) {
                pool.withKey("stuck").execute(() -> {});
            }

            assertThat(IntStream.range(0, 9)
                            .filter(i -> pool.tryExecute(() -> {}))
                            .count())
                    .isEqualTo(4);

            gate.open();
        }
    }
}
