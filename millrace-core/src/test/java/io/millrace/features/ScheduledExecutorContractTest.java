package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What any {@link ScheduledExecutorService} does. The JDK's own is among the subjects, which checks the suite. */
@ParameterizedClass
@EnumSource
class ScheduledExecutorContractTest {
    enum Subject {
        JDK,
        POOL,
        UNOWNED
    }

    @RegisterExtension
    final Pools pools = new Pools();

    private final Subject subject;
    private ScheduledExecutorService executor;

    ScheduledExecutorContractTest(Subject subject) {
        this.subject = subject;
    }

    private void start(int threads) {
        executor = switch (subject) {
            case JDK -> new ScheduledThreadPoolExecutor(threads);
            case POOL -> pools.create(b -> b.threads(threads));
            case UNOWNED -> pools.create(b -> b.threads(threads)).unowned();
        };
    }

    @AfterEach
    void stop() throws InterruptedException {
        if (subject == Subject.JDK) {
            executor.shutdownNow();
            awaitTermination();
        }
    }

    private void awaitTermination() throws InterruptedException {
        assertThat(executor.awaitTermination(Waits.PATIENCE.toSeconds(), SECONDS))
                .isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }

    @Test
    void aCallableGivesItsResultAfterItsDelay() {
        start(1);
        long before = System.nanoTime();
        ScheduledFuture<Long> timer = executor.schedule(System::nanoTime, 5, MILLISECONDS);

        assertThat(result(timer) - before).isGreaterThanOrEqualTo(5_000_000);
        assertThat(timer.isDone()).isTrue();
        assertThat(timer.getDelay(NANOSECONDS)).isNotPositive();
        assertThat(timer.cancel(true)).isFalse();
        assertThat(timer.isCancelled()).isFalse();
    }

    @Test
    void aRunnableRunsOnceAndGivesNull() {
        start(1);
        AtomicInteger runs = new AtomicInteger();
        Runnable task = runs::incrementAndGet;

        assertThat(result(executor.schedule(task, 1, MILLISECONDS))).isNull();
        assertThat(runs).hasValue(1);
    }

    @Test
    void theCauseIsTheVeryObjectThrown() {
        start(1);
        for (Exception thrown :
                List.of(new IOException(), new CancellationException(), new CompletionException(null))) {
            ScheduledFuture<?> timer = executor.schedule(
                    () -> {
                        throw thrown;
                    },
                    1,
                    MILLISECONDS);
            assertThat(failure(timer)).isSameAs(thrown);
            assertThat(timer.isCancelled()).isFalse();
        }
    }

    @Test
    void anyDelayOfZeroOrLessMeansNow() {
        start(1);
        for (TimeUnit unit : TimeUnit.values()) {
            for (long delay : new long[] {0, -1, Long.MIN_VALUE + 1, Long.MIN_VALUE}) {
                ScheduledFuture<Long> timer = executor.schedule(() -> delay, delay, unit);
                assertThat(result(timer)).isEqualTo(delay);
                assertThat(timer.getDelay(NANOSECONDS)).isNotPositive();
            }
        }
    }

    @Test
    void theLongestDelaysNeitherFireNorHoldUpOthers() {
        start(1);
        List<ScheduledFuture<?>> distant = new ArrayList<>();
        for (TimeUnit unit : TimeUnit.values()) {
            for (long delay : new long[] {Long.MAX_VALUE, Long.MAX_VALUE - 1, Long.MAX_VALUE / 2}) {
                distant.add(executor.schedule(() -> {}, delay, unit));
                distant.add(executor.scheduleAtFixedRate(() -> {}, delay, 1, unit));
            }
        }
        ScheduledFuture<?> near = executor.schedule(() -> {}, 2, MILLISECONDS);
        result(near);

        for (ScheduledFuture<?> timer : distant) {
            assertThat(timer.getDelay(DAYS)).isGreaterThan(365 * 50);
            assertThat(timer.compareTo(near)).isPositive();
            assertThat(timer.cancel(false)).isTrue();
        }
    }

    @Test
    void theLongestPeriodsRunOnce() {
        start(1);
        AtomicInteger runs = new AtomicInteger();
        List<ScheduledFuture<?>> timers = List.of(
                executor.scheduleAtFixedRate(runs::incrementAndGet, 0, Long.MAX_VALUE, DAYS),
                executor.scheduleWithFixedDelay(runs::incrementAndGet, Long.MIN_VALUE, Long.MAX_VALUE, NANOSECONDS));

        until("both wait for their next run", () -> timers.stream().allMatch(timer -> timer.getDelay(DAYS) > 365));
        result(executor.schedule(() -> {}, 2, MILLISECONDS));
        assertThat(runs).hasValue(2);
    }

    @Test
    void timersWithTheSameDelayRunInTheOrderSet() {
        start(1);
        for (long micros : new long[] {0, 300, 5_000}) {
            List<Integer> order = new ArrayList<>();
            IntStream.range(0, 2_000)
                    .mapToObj(i -> executor.schedule(() -> order.add(i), micros, MICROSECONDS))
                    .toList()
                    .forEach(Waits::result);
            assertThat(order).hasSize(2_000).isSorted();
        }
    }

    @Test
    void futuresCompareByTheirDueTimes() {
        start(1);
        ScheduledFuture<?> later = executor.schedule(() -> {}, 2, HOURS);
        ScheduledFuture<?> sooner = executor.schedule(() -> {}, 1, HOURS);

        assertThat(sooner.compareTo(later)).isNegative();
        assertThat(later.compareTo(sooner)).isPositive();
        assertThat(sooner.getDelay(SECONDS)).isBetween(3_000L, 3_600L);
    }

    @Test
    void aCancelledTimerIsDoneAtOnce() {
        start(1);
        ScheduledFuture<?> timer = executor.schedule(() -> {}, 1, HOURS);
        assertThatThrownBy(() -> timer.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);

        assertThat(timer.cancel(false)).isTrue();
        assertThat(timer.isCancelled()).isTrue();
        assertThat(timer.isDone()).isTrue();
        assertThatThrownBy(timer::get).isInstanceOf(CancellationException.class);
    }

    @Test
    void cancellingInterruptsARunningTimerAndNoLaterOne() {
        start(1);
        Gate gate = pools.gate();
        ScheduledFuture<?> timer = executor.schedule(gate, 1, MILLISECONDS);
        gate.awaitArrivals(1);
        ScheduledFuture<Boolean> next = executor.schedule(Thread::interrupted, 0, MILLISECONDS);

        assertThat(timer.cancel(true)).isTrue();
        assertThat(result(next)).isFalse();
        assertThat(gate.interrupts()).isOne();
    }

    @Test
    void fixedRateRunsAreNeverEarly() {
        start(2);
        List<Long> starts = new CopyOnWriteArrayList<>();
        long before = System.nanoTime();
        ScheduledFuture<?> timer =
                executor.scheduleAtFixedRate(() -> starts.add(System.nanoTime()), 3, 2, MILLISECONDS);
        until("ten runs", () -> starts.size() >= 10);
        assertThat(timer.isDone()).isFalse();
        timer.cancel(false);

        for (int i = 0; i < 10; i++) {
            assertThat(starts.get(i) - before).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(3 + 2L * i));
        }
    }

    @Test
    void aFixedDelayCountsFromTheEndOfARun() {
        start(2);
        List<Long> times = new CopyOnWriteArrayList<>();
        Runnable task = () -> {
            times.add(System.nanoTime());
            LockSupport.parkNanos(2_000_000);
            times.add(System.nanoTime());
        };
        ScheduledFuture<?> timer = executor.scheduleWithFixedDelay(task, 0, 2, MILLISECONDS);
        until("five runs", () -> times.size() >= 10);
        timer.cancel(false);

        for (int end = 1; end < 9; end += 2) {
            assertThat(times.get(end + 1) - times.get(end)).isGreaterThanOrEqualTo(2_000_000);
        }
    }

    @Test
    void periodicRunsNeverOverlap() {
        start(4);
        Gate gate = pools.gate();
        ScheduledFuture<?> timer = executor.scheduleAtFixedRate(gate, 0, 100, MICROSECONDS);
        gate.awaitArrivals(1);

        result(executor.schedule(() -> {}, 5, MILLISECONDS));
        assertThat(gate.arrivals()).isOne();
        timer.cancel(true);
    }

    @Test
    void aPeriodicTaskThatThrowsStops() {
        start(1);
        AtomicInteger runs = new AtomicInteger();
        RuntimeException thrown = new IllegalStateException();
        ScheduledFuture<?> timer = executor.scheduleAtFixedRate(
                () -> {
                    if (runs.incrementAndGet() == 3) {
                        throw thrown;
                    }
                },
                0,
                100,
                MICROSECONDS);

        assertThat(failure(timer)).isSameAs(thrown);
        result(executor.schedule(() -> {}, 3, MILLISECONDS));
        assertThat(runs).hasValue(3);
        if (subject != Subject.JDK) {
            assertThat(pools.takeFailure().cause()).isSameAs(thrown);
        }
    }

    @Test
    void aPeriodicTaskCancelledWhileItRunsDoesNotRunAgain() {
        start(1);
        Gate gate = pools.gate();
        ScheduledFuture<?> timer = executor.scheduleWithFixedDelay(gate, 0, 1, NANOSECONDS);
        gate.awaitArrivals(1);
        assertThat(timer.cancel(false)).isTrue();
        gate.open();

        result(executor.schedule(() -> {}, 3, MILLISECONDS));
        assertThat(gate.arrivals()).isOne();
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void badArgumentsAreRefusedAndLeaveNothingBehind() throws InterruptedException {
        start(1);
        Runnable task = () -> {};
        assertThatNullPointerException().isThrownBy(() -> executor.schedule((Runnable) null, 1, SECONDS));
        assertThatNullPointerException().isThrownBy(() -> executor.schedule((Callable<?>) null, 1, SECONDS));
        assertThatNullPointerException().isThrownBy(() -> executor.schedule(task, 1, null));
        assertThatNullPointerException().isThrownBy(() -> executor.scheduleAtFixedRate(null, 1, 1, SECONDS));
        assertThatNullPointerException().isThrownBy(() -> executor.scheduleWithFixedDelay(task, 1, 1, null));
        for (long period : new long[] {0, -1, Long.MIN_VALUE}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> executor.scheduleAtFixedRate(task, 1, period, SECONDS));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> executor.scheduleWithFixedDelay(task, 1, period, SECONDS));
        }
        executor.shutdown();
        awaitTermination();
    }

    @Test
    void shutdownLetsOneShotTimersFireAndCancelsPeriodicOnes() throws InterruptedException {
        start(1);
        long before = System.nanoTime();
        ScheduledFuture<Long> once = executor.schedule(System::nanoTime, 20, MILLISECONDS);
        ScheduledFuture<?> periodic = executor.scheduleAtFixedRate(() -> {}, 1, 1, HOURS);
        executor.shutdown();

        assertThatThrownBy(() -> executor.schedule(() -> {}, 0, SECONDS))
                .isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> executor.scheduleWithFixedDelay(() -> {}, 0, 1, SECONDS))
                .isInstanceOf(RejectedExecutionException.class);
        awaitTermination();
        assertThat(once.isDone()).isTrue();
        assertThat(result(once) - before).isGreaterThanOrEqualTo(20_000_000);
        assertThat(periodic.isCancelled()).isTrue();
    }

    @Test
    void shutdownEndsAPeriodicTaskThatIsRunning() throws InterruptedException {
        start(1);
        Gate gate = pools.gate();
        ScheduledFuture<?> periodic = executor.scheduleAtFixedRate(gate, 0, 1, NANOSECONDS);
        gate.awaitArrivals(1);
        executor.shutdown();
        assertThat(executor.awaitTermination(2, MILLISECONDS)).isFalse();
        gate.open();

        awaitTermination();
        assertThat(periodic.isCancelled()).isTrue();
        assertThat(gate.arrivals()).isOne();
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void aTimerCancelledBeforeShutdownDoesNotHoldUpTermination() throws InterruptedException {
        start(1);
        executor.schedule(() -> {}, 1, HOURS).cancel(false);
        executor.shutdown();
        awaitTermination();
    }

    @Test
    void shutdownNowHandsBackPendingTimers() throws InterruptedException {
        start(1);
        executor.schedule(() -> {}, 1, HOURS);
        executor.schedule(() -> 1, 2, HOURS);
        executor.scheduleAtFixedRate(() -> {}, 1, 1, HOURS);

        assertThat(executor.shutdownNow()).hasSize(3);
        awaitTermination();
    }
}
