package io.millrace.groups;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.GroupBuilder;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantees 24 and 28: a group's limit and its rate. */
class GroupLimitTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void everyTaskRunsOnceAndNeverMoreThanTheLimitAtOnce(Config config) {
        TaskPool pool = pools.create(config);
        TaskGroup group = pool.group("db", g -> g.limit(2));
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        LongAdder runs = new LongAdder();
        Runnable task = () -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            Thread.yield();
            runs.increment();
            inside.decrementAndGet();
        };

        pools.race(3, submitter -> {
            for (int i = 0; i < 120; i++) {
                switch (i % 6) {
                    case 0 -> group.submit(task);
                    case 1 -> group.withKey(i % 5).execute(task);
                    case 2 -> group.withPriority(Priority.values()[submitter]).execute(task);
                    case 3 -> group.schedule(task, 0, SECONDS);
                    case 4 -> group.withTenant(submitter).execute(task);
                    default -> group.execute(task);
                }
            }
        });
        Pools.awaitIdle(pool);

        assertThat(runs.sum()).isEqualTo(360);
        assertThat(most.get()).isBetween(1, 2);
        assertThat(group.stats().completed()).isEqualTo(360);
        assertThat(group.stats().accepted()).isEqualTo(360);
        assertThat(pool.stats().completed()).isEqualTo(360);
        assertThat(group.running()).isZero();
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void itReachesItsLimitUnderEverySizingAndItsWaitingTasksHoldNoThread(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.threads(0, 64).sizing(sizing));
        TaskGroup group = pool.group("db", g -> g.limit(12));
        Gate gate = pools.gate();
        for (int i = 0; i < 40; i++) {
            group.execute(gate);
        }

        gate.awaitArrivals(12);

        stays(() -> assertThat(gate.arrivals()).isEqualTo(12));
        assertThat(group.stats().busyThreads()).isEqualTo(12);
        assertThat(group.stats().queued()).isEqualTo(28);
        assertThat(pool.stats().queued()).isEqualTo(28);
        until("no other worker is busy", () -> pool.stats().busyThreads() == 12);
        assertThat(result(pool.submit(() -> "ran"))).isEqualTo("ran");
        gate.open();
    }

    @Test
    void itReachesItsLimitWhileOtherTasksFillTheCores() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull(2)));
        Gate others = pools.occupy(pool, 2);

        Gate own = pools.occupy(pool.group("db", g -> g.limit(5)), 5);

        own.open();
        others.open();
    }

    @Test
    void aLineInOneGroupDoesNotStopThePoolGrowingForOtherWork() {
        TaskPool pool = pools.create();
        TaskGroup db = pool.group("db", g -> g.limit(24));
        Semaphore connection = new Semaphore(0);
        for (int i = 0; i < 100; i++) {
            db.execute(() -> {
                connection.acquireUninterruptibly();
                connection.release();
            });
        }
        until("the line stands", () -> connection.getQueueLength() == 24);

        pools.occupy(pool.group("calls", g -> {}), 20).open();

        connection.release();
    }

    @Test
    void aTaskKeepsItsPermitUntilItReturnsAlthoughItsFutureHasEnded() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1));
        Gate gate = pools.gate();
        TaskFuture<?> running = group.submit(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        TaskFuture<String> next = group.submit(() -> "ran");

        running.cancel(true);

        stays(() -> assertThat(next).isNotDone());
        gate.open();
        assertThat(result(next)).isEqualTo("ran");
    }

    @Test
    void anAsyncCallKeepsItsPermitUntilItsStageCompletes() {
        TaskGroup group = pools.create().group("partner", g -> g.limit(1));
        CompletableFuture<String> reply = new CompletableFuture<>();
        TaskFuture<String> call = group.submitAsync(() -> reply);
        TaskFuture<String> next = group.submit(() -> "ran");

        until(
                "the call has returned",
                () -> group.running() == 1 && group.stats().busyThreads() == 0);
        stays(() -> assertThat(next).isNotDone());
        reply.complete("reply");

        assertThat(result(call)).isEqualTo("reply");
        assertThat(result(next)).isEqualTo("ran");
    }

    @Test
    void theLimitCanBeRaisedAndLoweredWhileTasksWait() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));
        Gate first = pools.gate();
        Gate second = pools.gate();
        Stream.of(first, first, first, second, second).forEach(group::execute);
        first.awaitArrivals(1);

        group.reconfigure(g -> g.limit(3));
        first.awaitArrivals(3);
        group.reconfigure(g -> g.limit(1));
        first.open();

        second.awaitArrivals(1);
        stays(() -> assertThat(second.arrivals()).isOne());
        assertThat(group.currentLimit()).hasValue(1);
        second.open();
    }

    @Test
    void aPauseStopsTheVeryNextOfAFloodOfTinyTasks() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));
        result(group.submit(() -> {})); // With no worker yet, a task is given a job.
        AtomicInteger ran = new AtomicInteger();
        group.pause();
        for (int i = 0; i < 50_005; i++) {
            group.execute(() -> {
                if (ran.incrementAndGet() % 10_001 == 0) {
                    group.pause();
                }
            });
        }

        for (int pauses = 1; pauses <= 5; pauses++) {
            group.resume();
            until("it has paused", () -> group.isPaused() && group.running() == 0);
            assertThat(ran).hasValue(pauses * 10_001);
        }
    }

    @Test
    void aWorkerThatHoldsAPermitStartsNoFurtherTaskOfAPausedGroup() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1));
        Gate first = pools.occupy(group, 1);
        group.pause();
        TaskFuture<?> second = group.submit(() -> {});

        first.open();

        until("the permit is free", () -> group.running() == 0);
        assertThat(second).isNotDone();
        group.resume();
        result(second);
    }

    @Test
    void aLoopStaysWithinTheLimit() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1));
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        LongAdder sum = new LongAdder();

        result(group.forEach(0, 200, i -> {
            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
            LockSupport.parkNanos(50_000);
            sum.add(i);
            inside.decrementAndGet();
        }));

        assertThat(sum.sum()).isEqualTo(19_900);
        assertThat(most).hasValue(1);
    }

    @Test
    void anAdaptiveLimitFallsWhileMoreTasksGetLessDone() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("partner", g -> g.adaptiveLimit(2, 16));
        assertThat(group.currentLimit()).hasValue(16);
        AtomicInteger inside = new AtomicInteger();

        for (int i = 0; i < 20_000; i++) {
            group.execute(() -> {
                long crowd = inside.incrementAndGet();
                LockSupport.parkNanos(crowd * crowd * 200_000);
                inside.decrementAndGet();
            });
        }

        until("the limit has fallen", () -> group.currentLimit().orElseThrow() <= 5);
        assertThat(group.cancelWaiting()).isPositive();
    }

    @Test
    void noMoreThanTheRateStartInASpanAndNoThreadSleepsForIt() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("mail", g -> g.rate(3, Duration.ofHours(1)));
        AtomicInteger runs = new AtomicInteger();
        for (int i = 0; i < 10; i++) {
            group.execute(runs::incrementAndGet);
        }

        until(
                "three have run, and no worker is busy",
                () -> runs.get() == 3 && pool.stats().busyThreads() == 0);
        stays(() -> assertThat(runs).hasValue(3));

        group.reconfigure(g -> g.rate(5, Duration.ofHours(1)));
        until("two more have run", () -> runs.get() == 5);
        stays(() -> assertThat(runs).hasValue(5));
        group.reconfigure(GroupBuilder::noRate);
        until("all have run", () -> runs.get() == 10);
    }

    @Test
    void aDrainKeepsToTheRate() {
        TaskPool pool = pools.create();
        Duration span = Duration.ofMillis(10);
        TaskGroup group = pool.group("mail", g -> g.rate(2, span));
        long before = System.nanoTime();
        AtomicInteger runs = new AtomicInteger();
        for (int i = 0; i < 10; i++) {
            group.execute(runs::incrementAndGet);
        }

        pool.close();

        assertThat(runs).hasValue(10);
        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(4 * span.toNanos());
    }

    @Test
    void aRateThatNoTaskWaitsForKeepsNoTimerThread() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("mail", g -> g.rate(1, Duration.ofHours(1)));
        result(group.submit(() -> {}));
        TaskFuture<?> waiting = group.submit(() -> {});
        Callable<Boolean> hasTimerThread = () -> Pools.threadsOf(pool).stream()
                .anyMatch(thread -> thread.getName().endsWith("-timer"));
        until("it waits for the rate", hasTimerThread);

        waiting.cancel(false);

        until("the timer thread has ended", () -> !hasTimerThread.call());
    }

    @Test
    void badSettingsAreRefusedByName() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(3));
        Map<String, Consumer<GroupBuilder>> bad = Map.of(
                "limit is 0",
                g -> g.limit(0),
                "adaptiveLimit min is 0",
                g -> g.adaptiveLimit(0, 5),
                "adaptiveLimit max is 1",
                g -> g.adaptiveLimit(2, 1),
                "limitPerTenant is -1",
                g -> g.limitPerTenant(-1),
                "rate starts is 0",
                g -> g.rate(0, Duration.ofSeconds(1)),
                "rate period is 0",
                g -> g.rate(1, Duration.ZERO),
                "weight is 0",
                g -> g.limit(9).weight(0),
                "queueCapacity is -1",
                g -> g.queueCapacity(-1));

        bad.forEach((message, setting) -> {
            assertThatThrownBy(() -> pool.group("other", setting))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining(message);
            assertThatThrownBy(() -> group.reconfigure(setting)).hasMessageContaining(message);
        });

        assertThatThrownBy(() -> pool.group(" ", g -> {})).hasMessageContaining("group name");
        assertThatThrownBy(() -> pool.group("db", g -> {})).hasMessageContaining("already has a group 'db'");
        assertThatThrownBy(() -> pool.group("bd")).hasMessageContaining("no group 'bd'; it has ['db']");
        assertThat(pool.groups()).containsExactly(group);
        assertThat(pool.group("db").config().limit()).hasValue(3);
    }

    @Test
    void hungTasksElsewhereCannotTakeTheThreadsOfAGroupWithALimit() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.eager()));
        int most = pool.config().maxThreads();
        TaskGroup partner = pool.group("partner", g -> g.limit(20));
        TaskGroup db = pool.group("db", g -> g.limit(2));
        CountDownLatch end = new CountDownLatch(1);
        try {
            for (int i = 0; i < most + 50; i++) {
                pool.execute(() -> Waits.await(end));
                partner.execute(() -> Waits.await(end));
            }
            Waits.until(
                    "all that may, hang",
                    () -> partner.running() == 20 && pool.stats().busyThreads() == most + 20);

            assertThat(Waits.result(db.submit(() -> 1))).isOne();
        } finally {
            end.countDown();
        }
    }
}
