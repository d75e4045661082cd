package io.millrace.groups;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.PoolStats;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.TaskScope;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.TaskGraph;
import io.millrace.internal.events.Tasks;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 25, and how a group's waiting tasks end. */
class GroupQueueTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    @Test
    void aFullGroupTakesNoRoomFromOtherWork() {
        TaskPool pool = pools.create(b -> b.queueCapacity(2).whenFull(Overflow.reject()));
        TaskGroup db = pool.group("db", g -> g.limit(1).queueCapacity(3));
        TaskGroup mail = pool.group("mail", g -> {});
        Gate gate = pools.occupy(db, 1);
        for (int i = 0; i < 3; i++) {
            db.execute(() -> {});
        }

        assertThatThrownBy(() -> db.execute(() -> {}))
                .isInstanceOf(TaskRejectedException.class)
                .hasMessageContaining("queue of group 'db' (capacity 3) is full");

        assertThat(result(pool.submit(() -> "ran"))).isEqualTo(result(mail.submit(() -> "ran")));
        assertThat(db.stats().rejected()).isOne();
        assertThat(mail.stats().rejected()).isZero();
        assertThat(pool.stats().rejected()).isOne();
        gate.open();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void itTakesExactlyItsLimitPlusItsCapacityHoweverFastTheyCome(int capacity) {
        TaskGroup group = pools.create().group("db", g -> g.limit(4).queueCapacity(capacity));
        Gate gate = pools.gate();

        assertThat(IntStream.range(0, 20).filter(i -> group.tryExecute(gate)).count())
                .isEqualTo(4 + capacity);

        gate.open();
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void everyPolicyKeepsTheLimitAndAccountsForEveryTask(Overflow policy) {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(2).queueCapacity(2).whenFull(policy));
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        LongAdder runs = new LongAdder();
        LongAdder refused = new LongAdder();

        pools.race(4, submitter -> {
            Submitter view = submitter == 0 ? group.withTenant("a") : group;
            for (int i = 0; i < 200; i++) {
                try {
                    view.execute(() -> {
                        most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                        Thread.yield();
                        runs.increment();
                        inside.decrementAndGet();
                    });
                } catch (TaskRejectedException full) {
                    refused.increment();
                }
            }
        });
        Pools.awaitIdle(pool);

        PoolStats stats = group.stats();
        assertThat(runs.sum() + refused.sum() + stats.dropped()).isEqualTo(800);
        assertThat(stats.accepted()).isEqualTo(stats.ended()).isEqualTo(800 - refused.sum());
        if (policy.kind() != Overflow.Kind.HANDLER) {
            assertThat(most.get()).isLessThanOrEqualTo(2);
        }
    }

    @Test
    void aPausedGroupHoldsBackItsOwnTasksAloneAndGivesAWorkerBackPressure() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.queueCapacity(1));
        group.pause();
        TaskFuture<?> producer = pool.submit(() ->
                List.of("a", "b", "c").forEach(name -> group.withKey("order").execute(() -> ran.add(name))));

        until("one is queued", () -> group.stats().queued() == 1);
        stays(() -> assertThat(group.stats().queued()).isOne());
        assertThat(result(pool.submit(() -> "ran"))).isEqualTo("ran");
        assertThat(ran).isEmpty();

        group.resume();
        result(producer);
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly("a", "b", "c");
    }

    @Test
    void itsTasksStartByPriorityAndThenOldestFirst() {
        TaskPool pool = pools.create(b -> b.aging(Duration.ofHours(1)));
        TaskGroup group = pool.group("db", g -> g.limit(1));
        Gate gate = pools.occupy(group, 1);
        group.withPriority(LOW).execute(() -> ran.add("low"));
        group.execute(() -> ran.add("first"));
        group.submit(() -> ran.add("second"));
        group.withPriority(HIGH).execute(() -> ran.add("high"));

        gate.open();
        Pools.awaitIdle(pool);

        assertThat(ran).containsExactly("high", "first", "second", "low");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void itsLowTasksAreNotStarvedByItsHighOnes(int maxThreads) {
        TaskGroup group = pools.create(b -> b.threads(0, maxThreads).aging(Duration.ofMillis(5)))
                .group("db", g -> g.limit(1));
        AtomicBoolean lowRan = new AtomicBoolean();
        group.withPriority(HIGH).execute(new Runnable() {
            @Override
            public void run() {
                if (!lowRan.get()) {
                    group.withPriority(HIGH).execute(this);
                }
            }
        });

        result(group.withPriority(LOW).submit(() -> lowRan.set(true)));

        assertThat(lowRan).isTrue();
    }

    @Test
    void cancelWaitingEndsWhatWaitsWhereverItWaitsAndLeavesNoFutureOpen() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));
        Gate gate = pools.occupy(group.withKey("key"), 1);
        FutureTask<Boolean> usersOwn = new FutureTask<>(() -> ran.add("user's future"));
        group.execute(() -> ran.add("bare"));
        group.execute(usersOwn);
        group.withTenant("a").execute(() -> ran.add("tenant's"));
        List<Future<?>> futures = List.of(
                usersOwn,
                group.submit(() -> ran.add("submitted")),
                group.withKey("key").submit(() -> ran.add("keyed")));
        CompletableFuture<?> hidden = CompletableFuture.runAsync(() -> ran.add("hidden"), group);
        ScheduledFuture<?> timer = group.schedule(() -> {}, Duration.ofHours(1));

        assertThat(group.cancelWaiting()).isEqualTo(5);

        assertThat(futures).allMatch(Future::isCancelled);
        assertThat(group.stats().cancelled()).isEqualTo(5);
        assertThat(group.stats().queued()).isOne();
        assertThat(group.stats().pendingTimers()).isOne();
        gate.open();
        result(hidden);
        assertThat(ran).containsExactly("hidden");
        assertThat(timer.cancel(false)).isTrue();
        Pools.awaitIdle(pool);
        assertThat(group.stats().ended()).isEqualTo(group.stats().accepted());
    }

    @Test
    void aStopHandsBackItsTasksAndADrainEndsItsPause() {
        TaskPool stopped = pools.create();
        TaskGroup group = stopped.group("db", g -> g.limit(1));
        Gate gate = pools.occupy(group, 1);
        group.execute(() -> ran.add("bare"));
        TaskFuture<?> submitted = group.submit(() -> ran.add("submitted"));
        group.withTenant("a").execute(() -> ran.add("tenant's"));

        stopped.shutdownNow().forEach(Runnable::run);

        assertThat(ran).containsExactly("bare", "submitted", "tenant's");
        assertThat(submitted).isCancelled();
        assertThat(group.stats().handedBack()).isEqualTo(3);
        until("it is interrupted", () -> gate.interrupts() == 1);
        assertThatThrownBy(() -> stopped.group("late", g -> {}).execute(() -> {}))
                .isInstanceOf(TaskRejectedException.class);

        TaskPool drained = pools.create();
        TaskGroup paused = drained.group("db", g -> {});
        paused.pause();
        TaskFuture<String> waiting = paused.submit(() -> "ran");
        drained.close();
        assertThat(waiting).isCompletedWithValue("ran");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itsWaitingTasksExpireAndAreShed(boolean ofTenant) {
        TaskPool pool = pools.create(b -> b.shedding(Duration.ofMillis(20), Duration.ofMillis(20)));
        TaskGroup group = pool.group("db", g -> g.limit(1));
        Submitter view = ofTenant ? group.withTenant("a") : group;
        Gate gate = pools.occupy(view, 1);

        TaskFuture<?> stale = view.submit(() -> {});
        view.withQueueTimeout(Duration.ofMillis(1)).execute(() -> {});

        assertThat(failure(stale)).hasMessageContaining("Shed");
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
        until(
                "both are counted",
                () -> group.stats().shed() == 1 && group.stats().expired() == 1);
        assertThat(group.stats().queued()).isZero();
        gate.open();
    }

    @Test
    void aStuckKeyDoesNotTakeTheGroupsRoom() {
        TaskGroup group =
                pools.create().group("db", g -> g.limit(2).queueCapacity(4).whenFull(Overflow.reject()));
        Gate gate = pools.occupy(group.withKey("stuck"), 1);
        for (int i = 0; i < 4; i++) {
            group.withKey("stuck").execute(() -> {});
        }
        group.pause();

        assertThat(IntStream.range(0, 9).filter(i -> group.tryExecute(() -> {})).count())
                .isEqualTo(4);

        group.resume();
        gate.open();
    }

    @Test
    void aBareTasksFailureIsReportedAndCountedForItsGroup() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));

        group.withTenant("a").execute(() -> {
            throw new IllegalStateException("thrown");
        });

        assertThat(pools.takeFailure().taskName()).contains("GroupQueueTest");
        Pools.awaitIdle(pool);
        assertThat(group.stats().failed()).isOne();
        assertThat(pool.stats().failed()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itsTasksRaceWithShutdownAndEachEndsInOneWay(boolean stop) {
        for (int round = 0; round < 60; round++) {
            TaskPool pool = pools.create(b -> b.threads(0, 3));
            TaskGroup group = pool.group("db", g -> g.limit(2));
            LongAdder accepted = new LongAdder();
            LongAdder ended = new LongAdder();

            pools.race(3, actor -> {
                if (actor == 0) {
                    if (stop) {
                        ended.add(pool.shutdownNow().size());
                    } else {
                        pool.shutdown();
                    }
                    return;
                }
                Submitter view = actor == 1 ? group : group.withTenant("a").withKey("key");
                try {
                    for (int i = 0; i < 50; i++) {
                        view.execute(ended::increment);
                        accepted.increment();
                    }
                } catch (TaskRejectedException shutDown) {
                    assertThat(pool.isShutdown()).isTrue();
                }
            });
            pool.close();

            assertThat(ended.sum()).isEqualTo(accepted.sum());
        }
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aDrainingPoolsTasksCanStillUseItsOtherGroups(Config config) {
        TaskPool pool = pools.create(config);
        TaskGroup requests = pool.group("requests", g -> g.limit(2).queueCapacity(100));
        TaskGroup db = pool.group("db", g -> g.limit(1));
        requests.pause();
        List<TaskFuture<Integer>> answers = Stream.generate(() -> requests.submit(() -> {
                    Waits.until("it drains", pool::isShutdown);
                    try (TaskScope scope = db.openScope()) {
                        TaskFuture<Integer> scoped = scope.submit(() -> 1);
                        scope.join();
                        return scoped.get()
                                + db.submit(() -> 1).get()
                                + pool.submit(() -> 1).get();
                    }
                }))
                .limit(10)
                .toList();

        pool.close();

        assertThat(answers).allSatisfy(answer -> assertThat(answer.getNow(0)).isEqualTo(3));
        assertThatThrownBy(() -> db.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workThatCirclesAmongGroupsDoesNotKeepThePoolFromDraining(boolean throughThePool) {
        TaskPool pool = pools.create();
        List<Submitter> ring =
                List.of(pool.group("a", g -> g.limit(1)), throughThePool ? pool : pool.group("b", g -> g.limit(1)));
        CountDownLatch refused = new CountDownLatch(1);
        pass(ring, 0, refused);

        pool.close();

        assertThat(refused.getCount()).isZero();
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aLoopThroughAStageDoesNotKeepThePoolFromDraining(Config config) {
        TaskPool pool = pools.create(config);
        TaskGroup db = pool.group("db", g -> g.limit(1));
        AtomicInteger polls = new AtomicInteger();
        pool.execute(() -> {
            until("it drains", pool::isShutdown);
            poll(db, polls);
        });

        pool.close();

        assertThat(polls).hasValue(8);
    }

    private static void poll(TaskGroup db, AtomicInteger polls) {
        try {
            if (polls.get() < 20) {
                Future<?> unused = db.submit(polls::incrementAndGet).thenRunAsync(() -> poll(db, polls));
            }
        } catch (RejectedExecutionException ended) {
            assertThat(polls).hasPositiveValue();
        }
    }

    enum Detour {
        FORK_IN_THE_GROUP((pool, group, next) -> group.fork(next)),
        FORK_ON_THE_POOL((pool, group, next) -> pool.fork(next)),
        CONTINUATION((pool, group, next) -> pool.asContinuation().submit(next)),
        LOOP((pool, group, next) -> pool.forEach(0, 1, index -> next.run())),
        GRAPH((pool, group, next) -> {
            GraphBuilder graph = TaskGraph.builder("detour");
            graph.add("second", graph.add("first", () -> 1), one -> {
                next.run();
                return one;
            });
            return graph.build().run(pool.group("graphs"));
        });

        interface Way {
            Object take(TaskPool pool, TaskGroup group, Runnable next);
        }

        @SuppressWarnings("ImmutableEnumChecker")
        final Way way;

        Detour(Way way) {
            this.way = way;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aForkOrAGraphDoesNotBeginAChainAfresh(Detour detour) {
        TaskPool pool = pools.create();
        List<TaskGroup> ring = Stream.of("a", "b", "graphs")
                .map(name -> pool.group(name, g -> g.limit(1)))
                .toList();
        AtomicInteger laps = new AtomicInteger();
        Runnable lap = new Runnable() {
            @Override
            public void run() {
                until("it drains", pool::isShutdown);
                int next = laps.incrementAndGet();
                Runnable handOver = () -> unlessRefused(() -> ring.get(next % 2).execute(this));
                if (next < 20) {
                    unlessRefused(() -> detour.way.take(pool, ring.get((next - 1) % 2), handOver));
                }
            }
        };
        ring.get(0).execute(lap);

        pool.close();

        assertThat(laps).as("the first lap, and eight hand-overs").hasValue(detour == Detour.GRAPH ? 5 : 9);
    }

    private static void unlessRefused(Runnable submission) {
        try {
            submission.run();
        } catch (RejectedExecutionException ended) {
            // That ends the chain.
        }
    }

    @Test
    void aRetryDoesNotBeginAChainAmongGroupsAfresh() {
        TaskPool pool = pools.create();
        Retry retry = Retry.upTo(2).backoff(Duration.ofMillis(1), Duration.ofMillis(1));
        List<Submitter> ring = Stream.of("a", "b")
                .map(name -> pool.group(name, g -> g.limit(1)).withRetry(retry.withoutBudget()))
                .toList();
        AtomicInteger handOvers = new AtomicInteger();
        ring.get(0).execute(() -> {
            until("it drains", pool::isShutdown);
            passAtSecondAttempt(ring, handOvers, 1);
        });

        pool.close();

        assertThat(handOvers).hasValue(8);
    }

    private static void passAtSecondAttempt(List<Submitter> ring, AtomicInteger handOvers, int step) {
        AtomicBoolean tried = new AtomicBoolean();
        try {
            TaskFuture<?> unused = ring.get(step % 2).submit(() -> {
                if (!tried.getAndSet(true)) {
                    throw new IOException("not yet");
                }
                if (handOvers.incrementAndGet() < 20) {
                    passAtSecondAttempt(ring, handOvers, step + 1);
                }
                return step;
            });
        } catch (RejectedExecutionException ended) {
            assertThat(step).isGreaterThan(1);
        }
    }

    @Test
    void noMemoryToReportAFailureLosesNoOtherTask() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGroup db = pool.group("db", g -> g.limit(1));
        result(db.submit(() -> {})); // With no worker yet, a task is given a job.
        Pools.awaitIdle(pool);
        db.pause();
        db.execute(() -> ran.add("before"));
        db.execute(new Unreportable());
        db.execute(() -> ran.add("after"));

        db.resume();

        until("the next task has run", () -> ran.contains("after"));
        assertThat(ran).containsExactly("before", "after");
    }

    /** Fails, and then has the report of that run out of memory. */
    private static final class Unreportable implements Runnable, Tasks.Wrapper {
        private volatile Thread failedOn;

        @Override
        public void run() {
            failedOn = Thread.currentThread();
            throw new IllegalStateException("failed");
        }

        @Override
        public Object userTask() {
            if (failedOn == Thread.currentThread()) {
                throw new OutOfMemoryError("simulated");
            }
            return this;
        }

        @Override
        public Runnable handBack() {
            return this;
        }
    }

    private static void pass(List<Submitter> ring, int to, CountDownLatch refused) {
        try {
            ring.get(to).execute(() -> pass(ring, 1 - to, refused));
        } catch (RejectedExecutionException ended) {
            refused.countDown();
        }
    }
}
