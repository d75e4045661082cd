package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Submitter#withKey}, with guarantees 1, 5, 7, 10 and 16 as they concern keys. */
class KeyOrderTest {
    private static final Duration SHORT = Duration.ofMillis(5);

    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> order = new CopyOnWriteArrayList<>();

    private record Colliding(int id) {
        @Override
        public boolean equals(Object other) {
            return other instanceof Colliding that && id == that.id;
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void equalKeysRunInOrderAndSeeEachOthersWrites(Config config) {
        TaskPool pool = pools.create(config);
        int[][] next = new int[5][2];
        int[] totals = new int[5];
        pools.race(2, submitter -> {
            for (int i = 0; i < 1_000; i++) {
                int key = i % 5;
                int turn = i / 5;
                pool.withKey(new Colliding(key)).execute(() -> {
                    assertThat(next[key][submitter]++).isEqualTo(turn);
                    totals[key]++;
                });
            }
        });

        Pools.awaitIdle(pool);
        assertThat(totals).containsOnly(400);
    }

    @Test
    void aTaskDoesNotGetTheOptionsOfAnotherWithItsKey() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(1));
        pool.pause();
        TaskFuture<?> expiring = pool.withQueueTimeout(SHORT).withKey("a").submit(() -> {});
        TaskFuture<?> patient = pool.withKey("a").submit(() -> {});
        group.withKey("b").execute(() -> {});
        pool.withKey("b").execute(() -> {});

        Waits.failure(expiring);
        assertThat(group.stats().queued()).isOne();
        Waits.stays(() -> assertThat(patient).isNotDone());
    }

    @Test
    void aViewIsNotTiedToAnEqualKeyThatIsLaterChanged() {
        TaskPool pool = pools.create(b -> b.threads(2));
        List<Integer> reused = new ArrayList<>(List.of(1));
        Gate first = pools.occupy(pool.withKey(reused), 1);
        Submitter view = pool.withKey(List.of(1));
        first.open();
        Waits.until("the key is free", () -> pool.awaitIdle(SHORT));
        reused.set(0, 2);

        pools.occupy(pool.withKey(List.of(1)), 1);
        TaskFuture<?> behind = view.submit(() -> {});

        Waits.stays(() -> assertThat(behind).isNotDone());
    }

    @Test
    void differentKeysWithEqualHashCodesDoNotWaitOnEachOther() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate gate = pools.gate();
        for (int i = 0; i < 8; i++) {
            pool.withKey(new Colliding(i / 2)).execute(gate);
        }

        gate.awaitArrivals(4);
        assertThat(pool.stats().queued()).isEqualTo(4);
    }

    @Test
    void aBacklogHoldsNoWorkerAndStartsNone() {
        TaskPool pool = pools.create(b -> b.threads(2, 16));
        pools.occupy(pool.withKey("hot"), 1);
        for (int i = 0; i < 100; i++) {
            pool.withKey("hot").execute(() -> {});
        }

        stays(() -> assertThat(pool.stats().threads()).isEqualTo(2));
        assertThat(result(pool.withKey("cold").submit(() -> "ran"))).isEqualTo("ran");
    }

    @Test
    void aKeysOrderOutranksPriority() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pool.pause();
        for (Priority priority : List.of(Priority.LOW, Priority.HIGH, Priority.NORMAL, Priority.HIGH)) {
            pool.withKey("k").withPriority(priority).execute(() -> order.add(priority.name()));
        }
        pool.resume();

        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("LOW", "HIGH", "NORMAL", "HIGH");
    }

    @Test
    void aTaskWhoseTurnComesKeepsItsPriority() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(Duration.ofDays(1)));
        Gate gate = pools.occupy(pool.withKey("k"), 1);
        pool.execute(() -> order.add("plain"));
        pool.withKey("k").withPriority(Priority.HIGH).execute(() -> order.add("high"));
        pool.withKey("k").withPriority(Priority.LOW).execute(() -> order.add("low"));
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("high", "plain", "low");
    }

    @Test
    void withOneThreadKeysDoNotDisturbSubmissionOrder() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        List<String> tasks = List.of("a1", "a2", "b1", "-1", "a3", "b2", "-2");
        for (String task : tasks) {
            (task.startsWith("-") ? pool : pool.withKey(task.charAt(0))).execute(() -> order.add(task));
        }
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(order).isEqualTo(tasks);
    }

    @Test
    void aTaskThatThrowsDoesNotJamItsKey() {
        Submitter key = pools.create().withKey("k");
        key.execute(() -> {
            throw new StackOverflowError();
        });
        TaskFuture<?> failed = key.submit(() -> {
            throw new IOException();
        });

        assertThat(result(key.submit(failed::isDone))).isTrue();
        assertThat(failure(failed)).isInstanceOf(IOException.class);
        assertThat(pools.takeFailure().cause()).isInstanceOf(StackOverflowError.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aCancelledTaskGivesItsPlaceBackAndDoesNotJamItsKey(int victim) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(3));
        Submitter key = pool.withKey("k");
        pool.pause();
        List<String> names = new ArrayList<>(List.of("a", "b", "c"));
        names.stream()
                .map(name -> key.submit(() -> order.add(name)))
                .toList()
                .get(victim)
                .cancel(false);

        assertThat(key.tryExecute(() -> order.add("d"))).isTrue();
        pool.resume();
        Pools.awaitIdle(pool);
        names.remove(victim);
        names.add("d");
        assertThat(order).isEqualTo(names);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void anExpiredTaskGivesItsPlaceBackAndDoesNotJamItsKey(int ahead) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(ahead + 1));
        Submitter key = pool.withKey("k");
        pool.pause();
        key.executeAll(Collections.nCopies(ahead, () -> order.add("ahead")));
        assertThat(failure(key.withQueueTimeout(SHORT).submit(() -> order.add("expired"))))
                .isInstanceOf(TimeoutException.class);

        assertThat(key.tryExecute(() -> order.add("after"))).isTrue();
        pool.resume();
        Pools.awaitIdle(pool);
        assertThat(order).hasSize(ahead + 1).endsWith("after").doesNotContain("expired");
    }

    @Test
    void aTaskCancelledWhileItRunsKeepsItsKeyUntilItReturns() {
        Submitter key = pools.create(b -> b.threads(2)).withKey("k");
        Gate gate = pools.gate();
        TaskFuture<?> running = key.submit(gate::runIgnoringInterrupts);
        TaskFuture<Boolean> next = key.submit(Thread::interrupted);
        gate.awaitArrivals(1);
        running.cancel(true);
        stays(() -> assertThat(next.isDone()).isFalse());

        gate.open();
        assertThat(result(next)).isFalse();
    }

    @Test
    void aLongRunOfCancelledTasksDoesNotOverflowTheStack() {
        TaskPool pool = pools.create();
        Submitter key = pool.withKey("k");
        Gate gate = pools.occupy(key, 1);
        List<TaskFuture<?>> doomed = Stream.<TaskFuture<?>>generate(() -> key.submit(() -> {}))
                .limit(50_000)
                .toList();
        TaskFuture<String> last = key.submit(() -> "ran");
        doomed.forEach(future -> future.cancel(false));
        gate.open();

        assertThat(result(last)).isEqualTo("ran");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void hotKeysDoNotHogTheWorkers(int threads) {
        TaskPool pool = pools.create(b -> b.threads(threads));
        AtomicBoolean stop = new AtomicBoolean();
        for (int i = 0; i < threads; i++) {
            Submitter hot = pool.withKey(i);
            hot.executeAll(Collections.nCopies(3, new Runnable() {
                @Override
                public void run() {
                    if (!stop.get()) {
                        hot.execute(this);
                    }
                }
            }));
        }

        result(pool.submit(() -> {}));
        result(pool.withPriority(Priority.LOW).submit(() -> {}));
        result(pool.withKey("cold").submit(() -> stop.set(true)));
    }

    @Test
    void aBacklogCountsAgainstItsPrioritysCapacityThoughThreadsAreIdle() {
        TaskPool pool = pools.create(b -> b.threads(2, 8).queueCapacity(3).whenFull(Overflow.reject()));
        Submitter key = pool.withKey("k");
        pools.occupy(key, 1);
        key.executeAll(Collections.nCopies(3, () -> {}));

        assertThat(pool.stats().queued(Priority.NORMAL)).isEqualTo(3);
        assertThat(key.tryExecute(() -> {})).isFalse();
        assertThatThrownBy(() -> key.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        assertThat(key.withPriority(Priority.HIGH).tryExecute(() -> {})).isTrue();
    }

    @Test
    void aFreeKeyGetsItsThreadThoughAnotherKeysBacklogIsFull() {
        TaskPool pool = pools.create(b -> b.threads(0, 3).queueCapacity(2).whenFull(Overflow.reject()));
        Gate gate = pools.occupy(pool.withKey("hot"), 1);
        pool.withKey("hot").executeAll(Collections.nCopies(2, () -> {}));

        pool.withKey("cold").execute(gate);
        pool.execute(gate);
        gate.awaitArrivals(3);
        assertThat(pool.withKey("hot").tryExecute(() -> {})).isFalse();
    }

    @Test
    void aRefusedTaskDoesNotTakeItsKey() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        Gate gate = pools.occupy(pool, 1);
        assertThat(pool.withKey("k").tryExecute(() -> {})).isFalse();
        gate.open();

        assertThat(result(pool.withKey("k").submit(() -> "ran"))).isEqualTo("ran");
    }

    @Test
    void callerRunsWaitsRatherThanBreakTheOrder() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.callerRuns()));
        Submitter key = pool.withKey("k");
        Gate gate = pools.occupy(key, 1);
        key.execute(() -> order.add("second"));
        Actor<Void> caller =
                pools.run(() -> key.execute(() -> order.add("third"))).awaitWaiting();
        gate.open();

        caller.result();
        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("second", "third");
    }

    @Test
    void aTaskRunByItsCallerHoldsItsKey() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.callerRuns()));
        Gate worker = pools.occupy(pool, 1);
        TaskFuture<?> filler = pool.submit(() -> {});
        Gate inCaller = pools.gate();
        pools.run(() -> pool.withKey("k").execute(inCaller));
        inCaller.awaitArrivals(1);
        worker.open();
        result(filler);

        TaskFuture<Boolean> next = pool.withKey("k").submit(inCaller::isOpen);
        stays(() -> assertThat(next.isDone()).isFalse());
        inCaller.open();
        assertThat(result(next)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void discardOldestEvictsAKeyedTaskAndKeepsTheRestInOrder(boolean keyIsRunning) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(2).whenFull(Overflow.discardOldest()));
        Submitter key = pool.withKey("k");
        Gate gate = pools.occupy(keyIsRunning ? key : pool, 1);
        List<TaskFuture<Boolean>> futures = Stream.of("a", "b", "c", "d")
                .map(name -> key.submit(() -> order.add(name)))
                .toList();
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("c", "d");
        assertThat(futures.subList(0, 2)).allMatch(Future::isCancelled);
        assertThat(pool.stats().dropped()).isEqualTo(2);
    }

    @Test
    void aTaskCanFeedItsOwnKeyPastAFullQueue() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2));
        Submitter key = pool.withKey("k");
        List<Integer> seen = new ArrayList<>();
        result(key.submit(() -> IntStream.range(0, 200).forEach(i -> key.execute(() -> seen.add(i)))));

        Pools.awaitIdle(pool);
        assertThat(seen).hasSize(200).isSorted();
    }

    @Test
    void anIdleKeyIsForgottenHoweverItsLastTaskEnded() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        assertForgets(pool, key -> result(key.submit(() -> {})));
        assertForgets(pool, key -> result(key.schedule(() -> {}, SHORT)));
        pool.pause();
        assertForgets(pool, key -> key.submit(() -> {}).cancel(false));
        assertForgets(pool, key -> failure(key.withQueueTimeout(SHORT).submit(() -> {})));
        pool.execute(() -> {});
        assertForgets(pool, key -> assertThat(key.tryExecute(() -> {})).isFalse());
    }

    private static void assertForgets(TaskPool pool, Consumer<Submitter> use) {
        Object key = new Object();
        WeakReference<Object> reference = new WeakReference<>(key);
        use.accept(pool.withKey(key));
        key = null;
        untilCollected(reference);
    }

    @Test
    void aTimerTakesItsPlaceInTheKeyWhenItIsDue() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Submitter key = pool.withKey("k");
        key.schedule(() -> order.add("distant"), Duration.ofDays(1));
        Gate gate = pools.occupy(key, 1);
        key.execute(() -> order.add("before"));
        key.schedule(() -> order.add("timer"), SHORT);
        until("the timer is due", () -> pool.stats().queued() == 2);
        key.execute(() -> order.add("after"));
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("before", "timer", "after");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void waitingWithoutLimitForALaterTaskOfOnesOwnKeyThrows(int threads) {
        TaskPool pool = pools.create(b -> b.threads(threads));
        Submitter key = pool.withKey("k");
        TaskFuture<TaskFuture<String>> outer = key.submit(() -> {
            TaskFuture<String> later = key.submit(() -> "ran");
            assertThatIllegalStateException().isThrownBy(later::get);
            assertThatIllegalStateException().isThrownBy(later::join);
            assertThatIllegalStateException().isThrownBy(later.thenApply(String::length)::join);
            assertThatIllegalStateException().isThrownBy(key.fork(() -> {})::join);
            assertThatThrownBy(() -> later.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            return later;
        });

        assertThat(result(result(outer))).isEqualTo("ran");
    }

    @Test
    void aDeadlockedWaiterRunsAKeyedTaskButNeverOutOfOrder() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Boolean> outer = pool.submit(() -> {
            pool.execute(() -> order.add("unrelated"));
            pool.withKey("k").execute(() -> order.add("first"));
            return pool.withKey("k").submit(() -> order.add("second")).get();
        });

        result(outer);
        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("first", "second", "unrelated");
    }

    @Test
    void aKeyThatCannotBeHashedFailsItsSubmissionAndTakesNoPlace() {
        TaskPool pool = pools.create(b -> b.queueCapacity(1));
        List<Object> containsItself = new ArrayList<>();
        containsItself.add(List.of(containsItself));

        assertThatNullPointerException().isThrownBy(() -> pool.withKey(null));
        assertThatThrownBy(() -> pool.withKey(containsItself).execute(() -> {})).isInstanceOf(StackOverflowError.class);
    }

    @Test
    void aKeyChangedWhileInUseDoesNotStrandItsBacklog() {
        TaskPool pool = pools.create();
        List<String> key = new ArrayList<>();
        Gate gate = pools.occupy(pool.withKey(key), 1);
        TaskFuture<String> next = pool.withKey(key).submit(() -> "ran");
        key.add("changed");
        gate.open();

        assertThat(result(next)).isEqualTo("ran");
    }
}
