package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Periodic;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Guarantee 20, and the choices of {@link Periodic}. */
class PeriodicTaskTest {
    private static final Duration TICK = Duration.ofMillis(1);

    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void aRunThatThrowsStopsTheTaskAndIsReportedOnce() {
        TaskPool pool = pools.create();
        Error thrown = new StackOverflowError();
        ScheduledFuture<?> timer = pool.withName("poll")
                .scheduleWithFixedDelay(
                        () -> {
                            throw thrown;
                        },
                        TICK,
                        TICK);
        until("it stops", timer::isDone);
        pool.close();

        assertThat(pools.takeFailures()).singleElement().satisfies(report -> {
            assertThat(report.cause()).isSameAs(thrown);
            assertThat(report.kind()).isEqualTo(TaskFailure.Kind.THROWN);
            assertThat(report.taskName()).isEqualTo("poll");
        });
        assertThat(failure(timer)).isSameAs(thrown);
        assertThat(pool.stats().failed()).isOne();
    }

    @Test
    void byChoiceItCarriesOnAndEachFailureIsReported() {
        TaskPool pool = pools.create();
        AtomicInteger runs = new AtomicInteger();
        ScheduledFuture<?> timer = pool.withPeriodic(Periodic.CONTINUE_AFTER_FAILURE)
                .scheduleAtFixedRate(
                        () -> {
                            if (runs.incrementAndGet() <= 3) {
                                throw new IllegalStateException("run " + runs);
                            }
                        },
                        TICK,
                        TICK);
        until("five runs", () -> runs.get() >= 5);

        assertThat(timer.cancel(false)).isTrue();
        pool.close();
        assertThat(pools.takeFailures())
                .extracting(report -> report.cause().getMessage())
                .containsExactlyInAnyOrder("run 1", "run 2", "run 3");
        assertThat(pool.stats().failed()).isEqualTo(3);
    }

    @Test
    void laterChoicesReplaceEarlierOnes() {
        Submitter view =
                pools.create().withPeriodic(Periodic.CONTINUE_AFTER_FAILURE).withPeriodic();
        ScheduledFuture<?> timer = view.scheduleAtFixedRate(
                () -> {
                    throw new IllegalStateException();
                },
                TICK,
                TICK);

        assertThat(failure(timer)).isSameAs(pools.takeFailure().cause());
    }

    @Test
    void aFixedRateThatFallsBehindKeepsItsSlots() {
        assertThat(lagOfSecondRun()).isGreaterThanOrEqualTo(Duration.ofMillis(19));
    }

    @Test
    void byChoiceItSkipsTheSlotsThatItMissed() {
        assertThat(lagOfSecondRun(Periodic.SKIP_MISSED_RUNS)).isLessThanOrEqualTo(Duration.ZERO);
    }

    /** Holds the first run for 20 periods, and gives how long before its end the second was due, or a little more. */
    private Duration lagOfSecondRun(Periodic... choices) {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate first = pools.gate();
        Gate second = pools.gate();
        ScheduledFuture<?> timer = pool.withPeriodic(choices)
                .scheduleAtFixedRate(() -> (first.arrivals() == 0 ? first : second).run(), Duration.ZERO, TICK);
        first.awaitArrivals(1);
        result(pool.schedule(() -> {}, TICK.multipliedBy(20)));
        long released = System.nanoTime();
        first.open();
        second.awaitArrivals(1);

        // The clock is read on the side of getDelay that a slow machine cannot turn against the test.
        long before = System.nanoTime();
        long delay = timer.getDelay(NANOSECONDS);
        long now = choices.length == 0 ? before : System.nanoTime();
        timer.cancel(true);
        return Duration.ofNanos(released - (now + delay));
    }

    @Test
    void eachRunSeesTheWritesOfTheOneBeforeAndIsCounted() {
        TaskPool pool = pools.create(b -> b.threads(4));
        int[] plain = {0};
        AtomicInteger runs = new AtomicInteger();
        ScheduledFuture<?> timer = pool.scheduleAtFixedRate(
                () -> assertThat(++plain[0]).isEqualTo(runs.incrementAndGet()), 0, 1, NANOSECONDS);
        until("many runs", () -> runs.get() >= 500 || timer.isDone());
        timer.cancel(false);
        pool.close();

        assertThat(pool.stats().completed()).isBetween(runs.get() - 1L, (long) runs.get());
    }

    @Test
    void aTaskThatIsAlwaysDueDoesNotStarveOthers() {
        TaskPool pool = pools.create(b -> b.threads(1));
        ScheduledFuture<?> timer = pool.scheduleAtFixedRate(() -> {}, 0, 1, NANOSECONDS);

        assertThat(result(pool.withPriority(Priority.LOW).submit(() -> "ran"))).isEqualTo("ran");
        assertThat(result(pool.schedule(() -> "fired", TICK))).isEqualTo("fired");
        timer.cancel(false);
    }

    @Test
    void aRunPastItsRunTimeoutStopsTheTask() {
        Gate gate = pools.gate();
        TaskPool pool = pools.create();
        ScheduledFuture<?> timer = pool.withRunTimeout(TICK).scheduleAtFixedRate(gate, TICK, TICK);

        assertThat(failure(timer)).isInstanceOf(TimeoutException.class);
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
        Pools.awaitIdle(pool);
        assertThat(gate.arrivals()).isOne();
    }

    @Test
    void byChoiceItCarriesOnAfterARunTimeoutButNeverOverlaps() {
        Gate gate = pools.gate();
        TaskPool pool = pools.create(b -> b.threads(2));
        ScheduledFuture<?> timer = pool.withRunTimeout(TICK)
                .withPeriodic(Periodic.CONTINUE_AFTER_FAILURE)
                .scheduleAtFixedRate(gate::runIgnoringInterrupts, TICK, TICK);
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
        gate.awaitArrivals(1);
        stays(() -> assertThat(gate.arrivals()).isOne());

        gate.open();
        gate.awaitArrivals(3);
        assertThat(timer.cancel(false)).isTrue();
        pool.close();
        assertThat(pools.takeFailures()).allMatch(report -> report.kind() == TaskFailure.Kind.EXPIRED);
    }

    @Test
    void aRunPastItsQueueTimeoutStopsTheTask() {
        TaskPool pool = pools.create(b -> b.threads(1));
        pools.occupy(pool, 1);
        ScheduledFuture<?> timer = pool.withQueueTimeout(TICK).scheduleAtFixedRate(() -> {}, TICK, TICK);

        assertThat(failure(timer)).isInstanceOf(TimeoutException.class);
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
    }

    @Test
    void byChoiceItCarriesOnAfterAQueueTimeout() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        CountDownLatch ran = new CountDownLatch(1);
        ScheduledFuture<?> timer = pool.withQueueTimeout(Duration.ofMillis(5))
                .withPeriodic(Periodic.CONTINUE_AFTER_FAILURE, Periodic.SKIP_MISSED_RUNS)
                .scheduleAtFixedRate(ran::countDown, TICK, TICK);
        pools.takeFailure();
        pools.takeFailure();
        gate.open();

        Waits.await(ran);
        assertThat(timer.cancel(false)).isTrue();
        pool.close();
        assertThat(pools.takeFailures()).allMatch(report -> report.kind() == TaskFailure.Kind.EXPIRED);
    }

    @Test
    void aKeyedTaskHoldsItsKeyOnlyWhileItRuns() {
        TaskPool pool = pools.create(b -> b.threads(3));
        Submitter key = pool.withKey("k");
        Gate gate = pools.gate();
        ScheduledFuture<?> timer = key.scheduleWithFixedDelay(gate, Duration.ZERO, Duration.ofDays(1));
        gate.awaitArrivals(1);
        TaskFuture<Boolean> next = key.submit(gate::isOpen);
        result(pool.submit(() -> {}));
        gate.open();

        assertThat(result(next)).isTrue();
        assertThat(timer.isDone()).isFalse();
    }

    @Test
    void aCancelledTaskIsNotKept() {
        TaskPool pool = pools.create();
        CountDownLatch runs = new CountDownLatch(3);
        WeakReference<Object> reference = new WeakReference<>(runs);
        ScheduledFuture<?> timer = pool.scheduleAtFixedRate(runs::countDown, TICK, TICK);
        Waits.await(runs);
        runs = null;

        timer.cancel(false);
        untilCollected(reference);
        assertThat(timer.isCancelled()).isTrue();
    }
}
