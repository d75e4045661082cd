package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 15 and 16: a waiting worker runs another task only to break a certain deadlock. */
class WaitingInsideTest extends ContractTest {
    /** The ways to wait, without a time limit, for a new task. */
    enum Wait {
        GET,
        JOIN,
        INVOKE_ALL,
        INVOKE_ANY,
        STAGE,
        ASYNC_STAGE;

        <T> T on(TaskPool pool, Callable<T> task) throws Exception {
            return switch (this) {
                case GET -> pool.submit(task).get();
                case JOIN -> pool.submit(task).join();
                case INVOKE_ALL -> pool.invokeAll(List.of(task)).get(0).get();
                case INVOKE_ANY -> pool.invokeAny(List.of(task));
                case STAGE ->
                    pool.submit(task)
                            .thenApply(value -> value)
                            .thenApply(value -> value)
                            .get();
                case ASYNC_STAGE ->
                    pool.submit(task).thenApplyAsync(value -> value).join();
            };
        }
    }

    @ParameterizedTest
    @EnumSource
    void belowTheMaximumEveryTaskHasAStackOfItsOwn(Wait wait) {
        for (Sizing sizing : Config.sizings()) {
            int depth = CORES + 3;
            TaskPool pool = pools.create(b -> b.threads(0, depth + 8).sizing(sizing));
            Set<Thread> threads = ConcurrentHashMap.newKeySet();
            assertThat(result(pool.submit(() -> nest(pool, wait, depth, threads))))
                    .isEqualTo(depth);
            assertThat(threads).as("under %s", sizing).hasSize(depth + 1);
            assertThat(resizeReasons(pool)).doesNotContain(Resize.Reason.STALLED);
        }
    }

    @ParameterizedTest
    @EnumSource
    void atTheMaximumAWaiterRunsWhatItWaitsFor(Wait wait) {
        for (int max : new int[] {1, 2, 4}) {
            for (int capacity : new int[] {0, 4, 65_536}) {
                TaskPool pool = pools.create(b -> b.threads(0, max).queueCapacity(capacity));
                Set<Thread> threads = ConcurrentHashMap.newKeySet();
                assertThat(result(pool.submit(() -> nest(pool, wait, 6, threads))))
                        .isEqualTo(6);
                assertThat(threads).hasSize(max);
            }
        }
    }

    private static int nest(TaskPool pool, Wait wait, int depth, Set<Thread> threads) throws Exception {
        threads.add(Thread.currentThread());
        return depth == 0 ? 0 : 1 + wait.on(pool, () -> nest(pool, wait, depth - 1, threads));
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterRunsNothingWhileAnotherWorkerMayStillComeFree(Wait wait) {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate other = pools.occupy(pool, 1);
        TaskFuture<Thread> outer = pool.submit(() -> wait.on(pool, Thread::currentThread));
        stays(() -> assertThat(outer).isNotDone());
        other.open();
        assertThat(result(outer)).isSameAs(other.threads().get(0));
    }

    @ParameterizedTest
    @EnumSource
    void aWaiterNeverRunsAnUnrelatedTask(Wait wait) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Queue<String> order = new ConcurrentLinkedQueue<>();
        pool.submit(() -> {
            pool.withPriority(HIGH).execute(() -> order.add("urgent"));
            pool.execute(() -> order.add("earlier"));
            wait.on(pool, () -> order.add("awaited"));
            return order.add("waiter");
        });
        awaitIdle(pool);
        assertThat(order).containsExactly("awaited", "waiter", "urgent", "earlier");
    }

    @Test
    void theDeadlockIsBrokenByWhicheverWaiterCan() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate last = pools.gate();
        CompletableFuture<Future<Integer>> handOver = new CompletableFuture<>();
        TaskFuture<Integer> second = pool.submit(() -> {
            last.run();
            return handOver.join().get() + 1;
        });
        last.awaitArrivals(1);
        CompletableFuture<Thread> firstThread = new CompletableFuture<>();
        handOver.complete(pool.submit(() -> {
            TaskFuture<Integer> inner = pool.submit(() -> 1);
            firstThread.complete(Thread.currentThread());
            return inner.get() + 1;
        }));
        untilWaiting(result(firstThread));
        // The last worker to wait waits for a running task, so the first must be woken to act.
        last.open();
        assertThat(result(second)).isEqualTo(3);
    }

    @Test
    void loweringTheMaximumCanMakeADeadlockCertain() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate other = pools.occupy(pool, 1);
        TaskFuture<Integer> outer = pool.submit(() -> pool.submit(() -> 1).get());
        until("the inner task waits", () -> pool.stats().accepted() == 3);
        pool.reconfigure(b -> b.threads(1));
        other.open();
        assertThat(result(outer)).isEqualTo(1);
    }

    @Test
    void stagesWithSeveralSourcesAreUnblockedToo() {
        TaskPool pool = pools.create(b -> b.threads(1));
        assertThat(result(pool.submit(() -> pool.submit(() -> 1)
                        .thenCombine(pool.submit(() -> 2), Integer::sum)
                        .join())))
                .isEqualTo(3);
        assertThat(result(pool.submit(() -> pool.submit(() -> 1)
                        .thenCompose(n -> pool.submit(() -> n + 3))
                        .join())))
                .isEqualTo(4);
    }

    @Test
    void invokeAnyTriesTheNextTaskAfterAFailure() {
        TaskPool pool = pools.create(b -> b.threads(1));
        List<Callable<String>> tasks = List.of(failing(new IOException()), () -> "second");
        assertThat(result(pool.submit(() -> pool.invokeAny(tasks)))).isEqualTo("second");
    }

    @Test
    void aTimedWaitKeepsItsTimeAndRunsNothing() {
        TaskPool pool = pools.create(b -> b.threads(1));
        result(pool.submit(() -> {
            TaskFuture<?> inner = pool.submit(MUST_NOT_RUN);
            assertThatThrownBy(() -> inner.get(20, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            inner.cancel(false);
            TaskFuture<?> fork = pool.fork(MUST_NOT_RUN);
            assertThatThrownBy(() -> fork.get(5, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            fork.cancel(false);
            List<Callable<Object>> tasks = List.of(Executors.callable(MUST_NOT_RUN));
            assertThat(pool.invokeAll(tasks, 5, MILLISECONDS)).allMatch(Future::isCancelled);
            assertThatThrownBy(() -> pool.invokeAny(tasks, 5, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            return null;
        }));
    }

    @Test
    void oneTimedWaiterMakesTheDeadlockUncertain() {
        TaskPool pool = pools.create(b -> b.threads(2));
        TaskFuture<String> open = pool.newFuture();
        CompletableFuture<Thread> timed = new CompletableFuture<>();
        pool.submit(() -> timed.complete(Thread.currentThread()) + open.get(1, DAYS));
        untilWaiting(result(timed));
        TaskFuture<Thread> outer =
                pool.submit(() -> pool.submit(Thread::currentThread).get());
        stays(() -> assertThat(outer).isNotDone());
        open.complete("go");
        assertThat(result(outer)).isSameAs(result(timed));
    }

    @Test
    void aTimerIsRunByItsWaiterButNeverEarly() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Duration delay = Duration.ofMillis(30);
        long start = System.nanoTime();
        long ran =
                result(pool.submit(() -> pool.schedule(System::nanoTime, delay).get()));
        assertThat(Duration.ofNanos(ran - start)).isGreaterThanOrEqualTo(delay);
    }

    @Test
    void nothingIsRunWhilePaused() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Integer> outer = pool.submit(() -> {
            pool.pause();
            return pool.submit(() -> 1).get();
        });
        until("the pool is paused", pool::isPaused);
        stays(() -> assertThat(outer).isNotDone());
        pool.resume();
        assertThat(result(outer)).isEqualTo(1);
    }

    @Test
    void nothingIsRunOutOfKeyOrder() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Submitter keyed = pool.withKey("account");
        Queue<Integer> order = new ConcurrentLinkedQueue<>();
        result(pool.submit(() -> {
            keyed.execute(() -> order.add(1));
            keyed.submit(() -> order.add(2));
            return keyed.submit(() -> order.add(3)).get();
        }));
        assertThat(order).containsExactly(1, 2, 3);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void waitingForALaterTaskOfOnesOwnKeyThrows(int threads) {
        Submitter keyed = pools.create(b -> b.threads(threads)).withKey("account");
        TaskFuture<String> later = result(keyed.submit(() -> {
            TaskFuture<String> next = keyed.submit(() -> "still runs");
            assertThatIllegalStateException().isThrownBy(next::get);
            assertThatIllegalStateException().isThrownBy(next::join);
            assertThatIllegalStateException().isThrownBy(next.thenApply(value -> value)::join);
            assertThatThrownBy(() -> next.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            return next;
        }));
        assertThat(result(later)).isEqualTo("still runs");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void fullPoolsThatEachWaitForATaskInTheNextOnesQueueGoOn(int count) {
        List<TaskPool> ring =
                range(count).stream().map(i -> pools.create(b -> b.threads(1))).toList();
        CyclicBarrier allBusy = new CyclicBarrier(count);

        List<TaskFuture<Boolean>> parents = range(count).stream()
                .map(i -> ring.get(i).submit(() -> {
                    allBusy.await();
                    TaskPool next = ring.get((i + 1) % count);
                    return next.submit(() -> Pools.owns(next, Thread.currentThread()))
                            .get();
                }))
                .toList();

        assertThat(parents).map(Waits::result).containsOnly(true);
    }

    @Test
    void aWaiterRunsNothingForAnotherPoolThatMayStillComeFree() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskPool other = pools.create(b -> b.threads(2));
        Gate computing = pools.gate();
        other.execute(computing::spin);
        computing.awaitArrivals(1);
        CyclicBarrier bothBusy = new CyclicBarrier(2);
        AtomicBoolean ranForOther = new AtomicBoolean();
        other.submit(() -> {
            bothBusy.await();
            return pool.submit(() -> ranForOther.set(true)).get();
        });
        TaskFuture<?> waiter = pool.submit(() -> {
            bothBusy.await();
            return other.submit(NOTHING).get();
        });

        stays(() -> assertThat(ranForOther).isFalse());
        computing.open();
        result(waiter);
        until("the other's task has had its turn", ranForOther::get);
    }

    @Test
    void outsidersAndOtherPoolsWorkersNeverRunATask() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        Actor<Thread> outsider =
                pools.call(() -> pool.fork(Thread::currentThread).join()).awaitWaiting();
        TaskFuture<Thread> foreign = pools.create(b -> b.threads(1))
                .submit(() -> pool.fork(Thread::currentThread).join());
        stays(() -> assertThat(foreign).isNotDone());
        gate.open();
        assertThat(List.of(outsider.result(), result(foreign)))
                .containsOnly(gate.threads().get(0));
    }

    @Test
    void cancellingTheInnerTaskDoesNotInterruptItsWaiter() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        CompletableFuture<Future<?>> inner = new CompletableFuture<>();
        TaskFuture<Boolean> outer = pool.submit(() -> {
            inner.complete(pool.submit(gate));
            assertThatThrownBy(inner.join()::get).isInstanceOf(CancellationException.class);
            return Thread.interrupted();
        });
        gate.awaitArrivals(1);
        result(inner).cancel(true);
        assertThat(result(outer)).isFalse();
    }

    @Test
    void aWaitersInterruptIsKeptFromTheInnerTaskAndForTheWaiter() {
        TaskPool pool = pools.create(b -> b.threads(1));
        assertThat(result(pool.submit(() -> {
                    Thread.currentThread().interrupt();
                    return List.of(pool.submit(Thread::interrupted).join(), Thread.interrupted());
                })))
                .containsExactly(false, true);
    }

    @Test
    void aDeadlockIsBrokenWhileDrainingToo() {
        TaskPool pool = pools.create(b -> b.threads(1));
        assertThat(result(pool.submit(() -> {
                    TaskFuture<Integer> inner = pool.submit(() -> 1);
                    pool.shutdown();
                    return inner.get();
                })))
                .isEqualTo(1);
    }
}
