package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import io.millrace.Overflow;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Submitter#forEach}. */
class ForEachTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void everyIndexIsVisitedOnceBeforeTheFutureCompletes(Config config) {
        TaskPool pool = pools.create(config);
        for (int size : new int[] {1, 2, 3, 17, 1_000, 50_001}) {
            int[] visits = new int[size];
            result(pool.forEach(-5, size - 5, i -> visits[i + 5]++));
            assertThat(Arrays.stream(visits).filter(count -> count == 1).count())
                    .isEqualTo(size);
        }
    }

    @ParameterizedTest
    @MethodSource(Config.IMPATIENT)
    void noPolicyDropsAPieceOfALoopThatWasAccepted(Config config) {
        TaskPool pool = pools.create(config);
        LongAdder visits = new LongAdder();
        result(pool.forEach(0, 20_000, i -> visits.increment()));

        assertThat(visits.sum()).isEqualTo(20_000);
    }

    @Test
    void rangesAtTheEndsOfIntAreSafe() {
        TaskPool pool = pools.create();
        for (int from : new int[] {Integer.MIN_VALUE, Integer.MAX_VALUE - 1_000}) {
            LongAdder sum = new LongAdder();
            result(pool.forEach(from, from + 1_000, i -> sum.add(i - from)));
            assertThat(sum.sum()).isEqualTo(499_500);
        }
    }

    @Test
    void anEmptyRangeIsDoneAndABackwardOneIsRefused() {
        TaskPool pool = pools.create();

        assertThat(result(pool.forEach(7, 7, i -> {
                    throw new AssertionError();
                })))
                .isNull();
        assertThat(result(pool.forEach(List.of(), item -> {
                    throw new AssertionError();
                })))
                .isNull();
        assertThatIllegalArgumentException().isThrownBy(() -> pool.forEach(7, 6, i -> {}));
        assertThatNullPointerException().isThrownBy(() -> pool.forEach(0, 1, null));
    }

    @Test
    @SuppressWarnings("JdkObsolete") // A list without random access is the point.
    void everyElementOfAListIsVisitedThoughItIsLinkedOrHoldsNull() {
        List<Integer> items =
                new LinkedList<>(IntStream.range(0, 400_000).boxed().toList());
        items.add(null);
        LongAdder sum = new LongAdder();

        result(pools.create().forEach(items, item -> sum.add(item == null ? 1 : item)));
        assertThat(sum.sum()).isEqualTo(399_999L * 200_000 + 1);
    }

    @Test
    void asManyIndexesAsWorkersRunAtOnce() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate gate = pools.gate();
        TaskFuture<Void> loop = pool.forEach(0, 4, i -> gate.run());

        gate.awaitArrivals(4).open();
        result(loop);
    }

    @Test
    void aWorkerThatBecomesFreeTakesOverTheRestFromAStuckOne() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate other = pools.occupy(pool, 1);
        Gate stuck = pools.gate();
        AtomicInteger visits = new AtomicInteger();
        TaskFuture<Void> loop = pool.forEach(0, 1_000, i -> {
            if (visits.getAndIncrement() == 0) {
                stuck.run();
            }
        });
        stuck.awaitArrivals(1);
        other.open();

        until("most of the range is done", () -> visits.get() > 900);
        assertThat(loop.isDone()).isFalse();
        stuck.open();
        result(loop);
    }

    @Test
    void aChunkThatWasSizedForCheapIndexesIsCutShortWhenTheyBlock() {
        TaskPool pool = pools.create(b -> b.threads(1));
        AtomicInteger slowCalls = new AtomicInteger();
        CompletableFuture<TaskFuture<Void>> loop = new CompletableFuture<>();
        loop.complete(pool.forEach(0, 12_800, i -> {
            if (i >= 6_000) {
                slowCalls.incrementAndGet();
                loop.join().cancel(false);
                Waits.unchecked(() -> Thread.sleep(1));
            }
        }));

        until("the loop is cancelled", () -> loop.join().isCancelled());
        Pools.awaitIdle(pool);
        assertThat(slowCalls.get()).isBetween(1, 200);
    }

    @Test
    void aPauseHoldsALoopThatIsRunning() {
        TaskPool pool = pools.create(b -> b.threads(2));
        AtomicInteger visits = new AtomicInteger();
        TaskFuture<Void> loop = pool.forEach(0, 1_000, i -> {
            if (visits.incrementAndGet() <= 2) {
                pool.pause();
                Waits.unchecked(() -> Thread.sleep(3)); // Longer than a piece may last.
            }
        });

        until("the loop has begun", () -> visits.get() > 0);
        stays(() -> assertThat(visits.get()).isLessThanOrEqualTo(2));
        until("the loop ends", () -> {
            pool.resume();
            return loop.isDone();
        });
        assertThat(visits).hasValue(1_000);
    }

    @Test
    void aLoopLeavesRoomInASmallQueue() {
        TaskPool pool = pools.create(b -> b.threads(8).queueCapacity(20));
        Gate gate = pools.gate();
        TaskFuture<Void> loop = pool.forEach(0, 1_000, i -> gate.run());
        gate.awaitArrivals(8);

        assertThat(pool.tryExecute(() -> {})).isTrue();
        gate.open();
        result(loop);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void eachIndexCountsAgainstItsGroupsRate(int threads) {
        TaskGroup group = pools.create(b -> b.threads(threads)).group("mail", g -> g.rate(5, Duration.ofHours(1)));
        AtomicInteger visits = new AtomicInteger();
        TaskFuture<Void> loop = group.forEach(0, 10_000, i -> visits.incrementAndGet());

        until("the rate is used up", () -> visits.get() >= 5);
        stays(() -> assertThat(visits).hasValue(5));
        group.reconfigure(g -> g.rate(1_000_000, Duration.ofSeconds(1)));
        result(loop);
        assertThat(visits).hasValue(10_000);
    }

    @Test
    void aFailedLoopDoesNotWaitForItsGroupsRate() {
        TaskGroup group = pools.create().group("mail", g -> g.rate(1, Duration.ofHours(1)));
        RuntimeException thrown = new IllegalStateException();

        assertThat(failure(group.forEach(0, 100, i -> {
                    throw thrown;
                })))
                .isSameAs(thrown);
    }

    @Test
    void aTaskOnItsCallersThreadMayForkWhileThePoolDrains() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<Integer> outer = pool.submit(() -> {
            pool.shutdown();
            TaskFuture<Integer> part = pool.fork(() -> 1);
            gate.open();
            return part.join();
        });

        assertThat(result(outer)).isEqualTo(1);
    }

    @Test
    void whatAStopHandsBackIsAllThatIsLeftOfALoop() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        AtomicIntegerArray visits = new AtomicIntegerArray(1_000);
        TaskFuture<Void> loop = pool.forEach(0, visits.length(), i -> {
            visits.incrementAndGet(i);
            gate.run();
        });
        gate.awaitArrivals(2);

        List<Runnable> handedBack = pool.shutdownAfterRunning();
        gate.open();
        until("the pool terminates", pool::isTerminated);
        handedBack.forEach(Runnable::run);

        assertThat(loop.isCancelled()).isTrue();
        assertThat(IntStream.range(0, visits.length()).map(visits::get)).containsOnly(1);
    }

    @Test
    void noIndexIsLostIfWhatWasHandedBackRunsWhileAPieceStillDoes() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate otherWorker = pools.occupy(pool, 1);
        Gate midChunk = pools.gate();
        AtomicIntegerArray visits = new AtomicIntegerArray(200_000);
        pool.forEach(0, visits.length(), i -> {
            if (i == 50_001) {
                midChunk.run();
            }
            visits.incrementAndGet(i);
        });
        midChunk.awaitArrivals(1);

        pool.shutdownAfterRunning().forEach(Runnable::run);
        midChunk.open();
        otherWorker.open();
        until("the pool terminates", pool::isTerminated);

        assertThat(IntStream.range(0, visits.length()).filter(i -> visits.get(i) != 1))
                .isEmpty();
    }

    @Test
    void aFailureStopsTheLoopEarly() {
        RuntimeException thrown = new CompletionException(new IOException());
        AtomicBoolean first = new AtomicBoolean(true);
        TaskFuture<Void> loop = pools.create().forEach(Integer.MIN_VALUE, Integer.MAX_VALUE, i -> {
            if (first.getAndSet(false)) {
                throw thrown;
            }
            LockSupport.parkNanos(10_000);
        });

        assertThat(failure(loop)).isSameAs(thrown);
    }

    @Test
    void afterAFailureTheFutureWaitsForCallsStillRunningAndGivesTheFirst() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate slow = pools.gate();
        RuntimeException first = new IllegalStateException("first");
        TaskFuture<Void> loop = pool.forEach(0, 2, i -> {
            if (i == 0) {
                slow.run();
                throw new IllegalStateException("second");
            }
            slow.awaitArrivals(1);
            throw first;
        });
        slow.awaitArrivals(1);
        result(pool.submit(() -> {}));
        assertThat(loop.isDone()).isFalse();

        slow.open();
        assertThat(failure(loop)).isSameAs(first);
    }

    @Test
    void aFailureThatNobodyReadsIsReportedOnce() {
        TaskPool pool = pools.create();
        pool.withName("resize").forEach(0, 1_000, i -> {
            throw new IllegalStateException();
        });
        pool.close();

        assertThat(pools.takeFailures()).extracting(TaskFailure::taskName).containsExactly("resize");
    }

    @Test
    void cancellingStopsTheLoopEarly() {
        TaskPool pool = pools.create(b -> b.threads(2));
        CountDownLatch started = new CountDownLatch(100);
        TaskFuture<Void> loop = pool.forEach(0, Integer.MAX_VALUE, i -> {
            started.countDown();
            LockSupport.parkNanos(10_000);
        });
        Waits.await(started);

        assertThat(loop.cancel(false)).isTrue();
        Pools.awaitIdle(pool);
    }

    @Test
    void cancellingWithInterruptReachesEveryRunningCall() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        TaskFuture<Void> loop = pool.forEach(0, 1_000, i -> gate.run());
        gate.awaitArrivals(2);

        loop.cancel(true);
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isGreaterThanOrEqualTo(2);
    }

    @Test
    void aRunTimeoutCoversTheWholeLoop() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        TaskFuture<Void> loop = pool.withRunTimeout(Duration.ofMillis(10)).forEach(0, 1_000, i -> gate.run());

        assertThat(failure(loop)).isInstanceOf(TimeoutException.class);
        Pools.awaitIdle(pool);
    }

    @Test
    void aLoopThatExpiresOrIsDiscardedVisitsNothing() {
        TaskPool pool = pools.create(b -> b.queueCapacity(1).whenFull(Overflow.discard()));
        AtomicInteger visits = new AtomicInteger();
        pool.pause();
        assertThat(failure(pool.withQueueTimeout(Duration.ofMillis(2)).forEach(0, 9, visits::addAndGet)))
                .isInstanceOf(TimeoutException.class);
        pool.execute(() -> {});
        assertThat(pool.forEach(0, 9, visits::addAndGet).isCancelled()).isTrue();

        pool.close();
        assertThat(visits).hasValue(0);
    }

    @Test
    void aKeyedLoopIsParallelAndHoldsItsKeyUntilItsLastCallEnds() {
        TaskPool pool = pools.create(b -> b.threads(3));
        List<Gate> gates = List.of(pools.gate(), pools.gate());
        pool.withKey("k").forEach(gates, Gate::run);
        TaskFuture<?> next = pool.withKey("k").submit(() -> {});
        gates.forEach(gate -> gate.awaitArrivals(1));
        gates.get(0).open();
        stays(() -> assertThat(next.isDone()).isFalse());

        gates.get(1).open();
        result(next);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 4})
    void loopsNestAndJoinWithoutDeadlock(int threads) {
        TaskPool pool = pools.create(b -> b.threads(threads).queueCapacity(2));
        LongAdder visits = new LongAdder();
        result(pool.forEach(
                0, 50, i -> pool.forEach(0, 50, j -> visits.increment()).join()));

        assertThat(visits.sum()).isEqualTo(2_500);
    }

    @Test
    void aFinishedLoopDoesNotKeepItsList() {
        TaskPool pool = pools.create();
        List<Integer> items = new ArrayList<>(Collections.nCopies(1_000, 1));
        WeakReference<Object> reference = new WeakReference<>(items);
        TaskFuture<Void> loop = pool.forEach(items, item -> {});
        items = null;

        result(loop);
        untilCollected(reference);
        assertThat(loop.isDone()).isTrue();
    }
}
