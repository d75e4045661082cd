package io.millrace.features;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantees 18 and 19, and one-shot timers with the pool's other features. */
class TimerTest {
    private static final Duration SOON = Duration.ofMillis(1);
    private static final Duration NEVER = Duration.ofDays(1);

    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void noTimerFiresEarlyWhateverItsDelay() {
        TaskPool pool = pools.create();
        pools.race(3, seed -> {
            Random random = new Random(seed);
            List<ScheduledFuture<Long>> lateness = new ArrayList<>();
            for (int i = 0; i < 3_000; i++) {
                long delay = random.nextLong(1L << random.nextInt(1, 28));
                long due = System.nanoTime() + delay;
                lateness.add(pool.schedule(() -> System.nanoTime() - due, delay, NANOSECONDS));
            }
            lateness.forEach(late -> assertThat(result(late)).isNotNegative());
        });
    }

    @Test
    void anEarlierTimerWakesAClockThatSleepsForALaterOne() {
        TaskPool pool = pools.create();
        ScheduledFuture<?> later = pool.schedule(() -> {}, NEVER);
        for (int i = 0; i < 50; i++) {
            assertThat(result(pool.schedule(() -> "fired", Duration.ofNanos(20_000L * i))))
                    .isEqualTo("fired");
        }
        assertThat(later.isDone()).isFalse();
    }

    @Test
    void durationsTooLongForNanosecondsAreSafe() {
        Submitter view = pools.create().withName("view");
        ScheduledFuture<?> distant = view.schedule(() -> {}, Duration.ofSeconds(Long.MAX_VALUE));

        assertThat(result(view.schedule(() -> 1, Duration.ofSeconds(Long.MIN_VALUE))))
                .isOne();
        assertThat(distant.getDelay(DAYS)).isGreaterThan(365 * 50);
        assertThat(distant.isDone()).isFalse();
    }

    @Test
    void cancellingFreesTheTaskThoughItsFutureIsKept() {
        TaskPool pool = pools.create();
        Runnable task = new FutureTask<>(() -> 1);
        WeakReference<Runnable> reference = new WeakReference<>(task);
        ScheduledFuture<?> timer = pool.schedule(task, NEVER);
        task = null;
        assertThat(pool.stats().pendingTimers()).isOne();

        timer.cancel(false);
        untilCollected(reference);
        assertThat(timer.isCancelled()).isTrue();
    }

    @Test
    void cancellingFreesTheEntryWithNoFurtherUseOfThePool() {
        TaskPool pool = pools.create();
        pool.schedule(() -> {}, NEVER);
        ScheduledFuture<?> timer = pool.schedule(() -> {}, NEVER);
        result(pool.schedule(() -> {}, SOON));
        WeakReference<Object> reference = new WeakReference<>(timer);
        timer.cancel(false);
        timer = null;

        untilCollected(reference);
        until("one timer is pending", () -> pool.stats().pendingTimers() == 1);
        assertThat(pool.stats().cancelled()).isOne();
    }

    @Test
    void aTimerThatHasFiredIsNotKept() {
        TaskPool pool = pools.create();
        pool.schedule(() -> {}, NEVER);
        untilCollected(new WeakReference<>(result(pool.schedule(Object::new, SOON))));
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void timersAreNotSubjectToTheCapacity(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(policy));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<String> queued = pool.submit(() -> "kept");

        List<ScheduledFuture<Thread>> timers = IntStream.range(0, 30)
                .mapToObj(i -> pool.schedule(Thread::currentThread, i % 3, MILLISECONDS))
                .toList();
        until("all are due and queued", () -> pool.stats().queued() == 31);
        gate.open();

        assertThat(timers)
                .allSatisfy(timer ->
                        assertThat(result(timer)).isSameAs(gate.threads().get(0)));
        assertThat(result(queued)).isEqualTo("kept");
    }

    @Test
    void pendingTimersTakeNoPlaceAndDoNotKeepThePoolBusy() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        for (int i = 0; i < 100_000; i++) {
            pool.schedule(() -> {}, NEVER);
        }
        Pools.awaitIdle(pool);
        assertThat(pool.stats().pendingTimers()).isEqualTo(100_000);
        assertThat(pool.stats().accepted()).isEqualTo(100_000);
        assertThat(pool.stats().queued()).isZero();

        pools.occupy(pool, 1);
        assertThat(pool.tryExecute(() -> {})).isTrue();
    }

    @Test
    void aDueTimerIsNotEvicted() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.discardOldest()));
        Gate gate = pools.occupy(pool, 1);
        ScheduledFuture<String> timer = pool.schedule(() -> "fired", SOON);
        until("it is due", () -> pool.stats().queued() == 1);

        pool.execute(() -> {});
        gate.open();
        assertThat(result(timer)).isEqualTo("fired");
    }

    @Test
    void aTimerCancelledOnceDueNeverRunsAndLeavesTheQueue() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        pools.occupy(pool, 1);
        ScheduledFuture<?> timer = pool.schedule(
                () -> pool.execute(() -> {
                    throw new AssertionError("ran");
                }),
                SOON);
        until("it is due", () -> pool.stats().queued() == 1);

        assertThat(timer.cancel(false)).isTrue();
        assertThat(pool.tryExecute(() -> {})).isTrue();
    }

    @Test
    void aBlockedTimerDoesNotHoldUpOthers() {
        TaskPool pool = pools.create(b -> b.threads(0, 2));
        Gate gate = pools.gate();
        pool.schedule(gate, SOON);
        gate.awaitArrivals(1);

        assertThat(result(pool.schedule(() -> "fired", SOON))).isEqualTo("fired");
    }

    @Test
    void aTimerStartsAWorkerWhenAllHaveRetired() {
        TaskPool pool = pools.create(b -> b.threads(0, 1).keepAlive(Duration.ZERO));
        for (int i = 0; i < 10; i++) {
            assertThat(result(pool.schedule(() -> "fired", SOON))).isEqualTo("fired");
            until("no worker is left", () -> pool.stats().threads() == 0);
        }
    }

    @Test
    void dueTimersKeepTheirPriorities() {
        TaskPool pool = pools.create(b -> b.threads(1).aging(NEVER));
        Gate gate = pools.occupy(pool, 1);
        List<Priority> order = new CopyOnWriteArrayList<>();
        for (Priority priority : List.of(Priority.LOW, Priority.NORMAL, Priority.HIGH)) {
            pool.withPriority(priority).schedule(() -> order.add(priority), SOON);
        }
        until("all are due", () -> pool.stats().queued() == 3);
        gate.open();

        Pools.awaitIdle(pool);
        assertThat(order).containsExactly(Priority.HIGH, Priority.NORMAL, Priority.LOW);
    }

    @Test
    void aPausedPoolHoldsDueTimers() {
        TaskPool pool = pools.create();
        pool.pause();
        ScheduledFuture<String> timer = pool.schedule(() -> "fired", SOON);
        until("it is due", () -> pool.stats().queued() == 1);
        stays(() -> assertThat(timer.isDone()).isFalse());

        pool.resume();
        assertThat(result(timer)).isEqualTo("fired");
    }

    @Test
    void aTaskThatResubmitsItselfDoesNotStarveATimer() {
        TaskPool pool = pools.create(b -> b.threads(2));
        AtomicBoolean fired = new AtomicBoolean();
        Runnable restless = new Runnable() {
            @Override
            public void run() {
                if (!fired.get()) {
                    pool.execute(this);
                }
            }
        };
        pool.executeAll(Collections.nCopies(4, restless));

        result(pool.schedule(() -> fired.set(true), SOON));
    }

    @Test
    void theOnlyWorkerCanWaitForATimerWhichIsNotEarly() {
        TaskPool pool = pools.create(b -> b.threads(1));
        long before = System.nanoTime();
        TaskFuture<Long> outer = pool.submit(
                () -> pool.schedule(System::nanoTime, 20, MILLISECONDS).get());

        assertThat(result(outer) - before).isGreaterThanOrEqualTo(20_000_000);
    }

    @Test
    void aFailureThatNobodyReadsIsReported() {
        TaskPool pool = pools.create();
        IOException thrown = new IOException();
        ScheduledFuture<?> timer = pool.withName("flush")
                .schedule(
                        () -> {
                            throw thrown;
                        },
                        SOON);
        until("it has failed", timer::isDone);
        pool.close();

        TaskFailure report = pools.takeFailure();
        assertThat(report.cause()).isSameAs(thrown);
        assertThat(report.kind()).isEqualTo(TaskFailure.Kind.UNREAD);
        assertThat(report.taskName()).isEqualTo("flush");
    }

    @Test
    void aPendingTimerKeepsTheJvmAliveOnlyWhileItIsPending() {
        TaskPool pool = pools.create(b -> b.threads(0, 1).keepAlive(Duration.ZERO));
        Callable<Boolean> holdsJvm = () -> Pools.threadsOf(pool).stream().anyMatch(thread -> !thread.isDaemon());
        for (int round = 0; round < 2; round++) {
            ScheduledFuture<?> timer = pool.schedule(() -> {}, NEVER);
            stays(() -> assertThat(holdsJvm.call()).isTrue());
            timer.cancel(false);
            until("only daemons are left", () -> !holdsJvm.call());
        }
    }

    @Test
    void aDaemonPoolsTimersDoNotKeepTheJvmAlive() {
        TaskPool pool = pools.create(b -> b.daemon(true));
        pool.schedule(() -> {}, NEVER);
        result(pool.schedule(() -> {}, SOON));

        assertThat(Pools.threadsOf(pool)).isNotEmpty().allMatch(Thread::isDaemon);
    }
}
