package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.millrace.Blocking;
import io.millrace.Overflow;
import io.millrace.Resize;
import io.millrace.Sizing;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The strategies other than the default, declared blocking, spare threads and the history, with real threads. */
class SizingStrategiesTest extends ContractTest {
    private static final int MAX = CORES + 4;
    private static final Duration INTERVAL = Duration.ofMillis(5);

    @Test
    void eagerStartsThreadsBeforeItQueuesEvenForComputation() {
        TaskPool pool = pools.create(b -> b.threads(0, MAX).sizing(Sizing.eager()));
        Gate gate = pools.gate();
        repeat(MAX + 3, () -> pool.execute(gate::spin));
        gate.awaitArrivals(MAX);
        assertThat(pool.stats().queued()).isEqualTo(3);
        assertThat(resizeReasons(pool)).containsOnly(Resize.Reason.DEMAND);
    }

    @Test
    void eagerPrefersAnIdleThreadToANewOne() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.eager()));
        repeat(50, () -> {
            untilWaiting(result(pool.submit(Thread::currentThread)));
            awaitIdle(pool);
        });
        assertThat(pool.stats().peakThreads()).isLessThanOrEqualTo(2);
    }

    @Test
    void whenQueueFullGrowsOnlyForATaskThatFindsNoPlace() {
        TaskPool pool = pools.create(b -> b.threads(0, MAX).queueCapacity(3).sizing(Sizing.whenQueueFull()));
        Gate gate = pools.occupy(pool, CORES);
        repeat(3, () -> pool.execute(gate));
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(CORES));
        pool.execute(gate);
        gate.awaitArrivals(CORES + 1);
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(CORES + 1));
        awaitResize(pool, Resize.Reason.QUEUE_FULL);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCoreSizeTakesThePlaceOfOneWorkerACore(boolean aboveTheCores) {
        int core = aboveTheCores ? CORES + 3 : 1;
        TaskPool pool = pools.create(b -> b.threads(0, MAX).queueCapacity(2).sizing(Sizing.whenQueueFull(core)));
        assertThat(pool.stats().threads()).isZero();
        Gate gate = pools.gate();
        for (int i = 1; i <= core; i++) {
            pool.execute(gate);
            gate.awaitArrivals(i);
        }
        repeat(2, () -> pool.execute(gate));
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(core));
        pool.execute(gate);
        gate.awaitArrivals(core + 1);
    }

    @Test
    void aCoreSizeIsPartOfTheSettingAndIsChecked() {
        assertThat(Sizing.whenQueueFull(3))
                .isEqualTo(Sizing.whenQueueFull(3))
                .isNotEqualTo(Sizing.whenQueueFull())
                .hasToString("whenQueueFull(3)");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Sizing.whenQueueFull(0))
                .withMessageContaining("coreThreads");
    }

    @Test
    void aMinimumAboveTheCoresIsAllUsed() {
        TaskPool pool = pools.create(b -> b.threads(MAX, 2 * MAX).sizing(Sizing.whenQueueFull()));
        pools.occupy(pool, MAX);
        assertThat(pool.stats().threads()).isEqualTo(MAX);
    }

    @Test
    void watermarksGrowAboveHighAndRetireBelowLow() {
        TaskPool pool = pools.create(
                b -> b.threads(1, MAX).sizing(Sizing.watermarks(2, 6, INTERVAL)).keepAlive(FOREVER));
        Gate gate = pools.occupy(pool, CORES);
        repeat(6, () -> pool.execute(gate));
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(CORES));
        repeat(20, () -> pool.execute(gate));
        gate.awaitArrivals(MAX);
        awaitResize(pool, Resize.Reason.HIGH_WATERMARK);
        gate.open();
        until("the added threads retire", () -> pool.stats().threads() <= CORES);
        awaitResize(pool, Resize.Reason.LOW_WATERMARK);
        stays(() -> assertThat(pool.stats().threads()).isPositive());
    }

    @Test
    void watermarksWaitAWholeIntervalBeforeTheyGrow() {
        Duration interval = Duration.ofMillis(80);
        TaskPool pool = pools.create(b -> b.sizing(Sizing.watermarks(0, 1, interval)));
        Gate gate = pools.occupy(pool, CORES);
        long start = System.nanoTime();
        repeat(10, () -> pool.execute(gate));
        gate.awaitArrivals(CORES + 1);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(interval);
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void declaredBlockingIsReplacedUnderEveryStrategy(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.threads(0, MAX).sizing(sizing));
        Gate gate = pools.gate();
        // They spin, so only their word says that they block.
        repeat(
                MAX + 2,
                () -> pool.execute(() -> {
                    Blocking declared = pool.blocking();
                    gate.spin();
                    declared.close();
                }));
        gate.awaitArrivals(MAX);
        assertThat(pool.stats().threads()).isEqualTo(MAX);
        assertThat(resizeReasons(pool)).doesNotContain(Resize.Reason.STALLED);
    }

    @Test
    void declaredBlockingEndsWhenClosedOrWhenItsTaskEnds() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        pool.blocking().close();
        result(pool.submit(() -> {
            Blocking outer = pool.blocking();
            Blocking inner = pool.blocking();
            inner.close();
            inner.close();
            outer.close();
        }));
        result(pool.submit(pool::blocking));
        awaitIdle(pool);
        Gate gate = pools.gate();
        repeat(MAX, () -> pool.execute(gate));
        gate.awaitArrivals(CORES);
        stays(() -> assertThat(gate.arrivals()).isEqualTo(CORES));
    }

    @Test
    void aReplacementForAWaitingWorkerIsRecorded() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        pools.occupy(pool, CORES - 1);
        assertThat(result(pool.submit(() -> pool.submit(() -> 1).get(1, DAYS)))).isEqualTo(1);
        awaitResize(pool, Resize.Reason.WAITING_WORKER);
    }

    @ParameterizedTest
    @MethodSource(Config.SIZINGS)
    void urgentWorkGetsASpareWhileEveryWorkerIsInALongTask(Sizing sizing) {
        TaskPool pool = pools.create(b -> b.sizing(sizing));
        Gate gate = pools.gate();
        repeat(CORES, () -> pool.execute(gate::spin));
        gate.awaitArrivals(CORES);
        result(pool.withPriority(HIGH).submit(NOTHING));
        awaitResize(pool, sizing.kind() == Sizing.Kind.EAGER ? Resize.Reason.DEMAND : Resize.Reason.URGENT_WORK);
    }

    @Test
    void thereIsAtMostOneSpareACore() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        pools.occupy(pool, CORES);
        Gate urgent = pools.gate();
        repeat(CORES + 5, () -> pool.withPriority(HIGH).execute(urgent));
        urgent.awaitArrivals(CORES);
        stays(() -> assertThat(pool.stats().threads()).isEqualTo(2 * CORES));
    }

    @Test
    void aSpareDoesNotStayToRunOrdinaryWork() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.whenQueueFull()));
        Gate ordinary = pools.occupy(pool, CORES);
        repeat(4 * CORES, () -> pool.execute(ordinary));
        repeat(CORES + 2, () -> result(pool.withPriority(HIGH).submit(NOTHING)));
        assertThat(ordinary.arrivals()).isEqualTo(CORES);
    }

    @Test
    void thereIsNoSpareAboveTheMaximum() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 2);
        TaskFuture<?> urgent = pool.withPriority(HIGH).submit(NOTHING);
        stays(() -> assertThat(urgent).isNotDone());
    }

    @Test
    void theHistoryAccountsForEveryChange() {
        Instant start = Instant.now();
        TaskPool pool = pools.create(b -> b.threads(1, 4).sizing(Sizing.eager()));
        pools.occupy(pool, 4).open();
        pool.reconfigure(b -> b.threads(2));
        awaitThreads(pool, 2);
        pool.close();
        assertThat(resizeReasons(pool).stream().distinct())
                .containsExactly(
                        Resize.Reason.MINIMUM,
                        Resize.Reason.DEMAND,
                        Resize.Reason.RECONFIGURED,
                        Resize.Reason.SHUTDOWN);
        int size = 0;
        for (Resize resize : pool.resizes()) {
            assertThat(resize.from()).isEqualTo(size).isNotEqualTo(resize.to());
            assertThat(resize.time()).isBetween(start, Instant.now());
            size = resize.to();
        }
        assertThat(size).isZero();
    }

    @Test
    void theHistoryIsBounded() {
        TaskPool pool = pools.create(b -> b.threads(0, 1).keepAlive(Duration.ZERO));
        repeat(100, () -> {
            Thread worker = result(pool.submit(Thread::currentThread));
            unchecked(worker::join);
        });
        assertThat(pool.resizes()).hasSize(128).last().extracting(Resize::to).isEqualTo(0);
    }

    @Test
    void aFullQueueIsAboveAnyWatermark() {
        TaskPool pool = pools.create(b -> b.threads(0, MAX)
                .queueCapacity(0)
                .whenFull(Overflow.block())
                .sizing(Sizing.watermarks(10, 100, INTERVAL)));
        pools.occupy(pool, MAX);
        awaitResize(pool, Resize.Reason.HIGH_WATERMARK);
    }
}
