package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@link Submitter#withQueueTimeout}, with guarantees 1, 2, 5 and 19 as they concern it. */
class QueueTimeoutTest {
    private static final Duration SHORT = Duration.ofMillis(5);
    private static final Duration LONG = Duration.ofDays(1);

    @RegisterExtension
    final Pools pools = new Pools();

    private final AtomicInteger runs = new AtomicInteger();

    @ParameterizedTest
    @EnumSource
    void aTaskExpiresWhileEveryWorkerIsStuckAndGivesItsPlaceBack(Priority priority) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(1));
        Gate gate = pools.occupy(pool, 2);
        Submitter view = pool.withPriority(priority);
        long before = System.nanoTime();
        TaskFuture<Integer> future = view.withQueueTimeout(SHORT).submit(runs::incrementAndGet);

        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(SHORT.toNanos());
        assertThat(future.isCancelled()).isFalse();
        assertThat(view.tryExecute(() -> {})).isTrue();
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(0);
        assertThat(pool.stats().expired()).isOne();
    }

    @Test
    void aTaskExpiresFromTheMiddleOfTheQueue() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        List<String> order = new CopyOnWriteArrayList<>();
        pool.withQueueTimeout(LONG).execute(() -> order.add("first"));
        TaskFuture<?> middle = pool.withQueueTimeout(SHORT).submit(() -> order.add("middle"));
        pool.execute(() -> order.add("last"));

        assertThat(failure(middle)).isInstanceOf(TimeoutException.class);
        assertThat(pool.stats().queued()).isEqualTo(2);
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(order).containsExactly("first", "last");
    }

    @Test
    void aTaskSubmittedByAStuckWorkerExpires() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 1);
        TaskFuture<Throwable> outer =
                pool.submit(() -> failure(pool.withQueueTimeout(SHORT).submit(() -> {})));

        assertThat(result(outer)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void aTaskThatHasStartedDoesNotExpire() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        Duration timeout = Duration.ofMillis(100);
        TaskFuture<?> future = pool.withQueueTimeout(timeout).submit(gate);
        until("it starts or expires", () -> gate.arrivals() > 0 || future.isDone());
        assumeTrue(
                gate.arrivals() > 0 || !(failure(future) instanceof TimeoutException),
                "on a slow machine the task may rightly expire first");

        result(pool.schedule(() -> {}, timeout.multipliedBy(2)));
        gate.open();
        assertThat(result(future)).isNull();
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void withoutAFutureTheExpiryIsReported() {
        TaskPool pool = pools.create();
        pool.pause();
        pool.withName("reply")
                .withPriority(Priority.LOW)
                .withQueueTimeout(SHORT)
                .execute(runs::incrementAndGet);

        TaskFailure report = pools.takeFailure();
        assertThat(report.kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
        assertThat(report.cause()).isInstanceOf(TimeoutException.class).hasMessageContaining("reply");
        assertThat(report.taskName()).isEqualTo("reply");
        assertThat(report.priority()).isEqualTo(Priority.LOW);
        pool.close();
        assertThat(runs).hasValue(0);
    }

    @Test
    void aUsersFutureThatExpiresIsNotLeftOpen() {
        TaskPool pool = pools.create();
        pool.pause();
        FutureTask<Integer> task = new FutureTask<>(runs::incrementAndGet);
        pool.withQueueTimeout(SHORT).execute(task);

        until("it is cancelled", task::isCancelled);
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
    }

    @Test
    void theTaskOfAPlainCompletableFutureNeverExpires() {
        TaskPool pool = pools.create();
        pool.pause();
        Submitter hasty = pool.withQueueTimeout(SHORT);
        CompletableFuture<String> plain = CompletableFuture.supplyAsync(() -> "ran", hasty);
        failure(hasty.submit(() -> {}));
        pool.resume();

        assertThat(result(plain)).isEqualTo("ran");
    }

    @Test
    void theStagesOfAnExpiredFutureAreNotLeftOpen() {
        TaskPool pool = pools.create();
        pool.pause();
        CompletableFuture<Throwable> seen =
                pool.withQueueTimeout(SHORT).submit(() -> 1).handleAsync((value, e) -> e);
        until("it expires", () -> pool.stats().expired() == 1);
        pool.resume();

        assertThat(result(seen)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void theWaitForRoomCounts() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block()));
        Gate gate = pools.occupy(pool, 1);

        assertThat(failure(pool.withQueueTimeout(SHORT).submit(runs::incrementAndGet)))
                .isInstanceOf(TimeoutException.class);
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(0);
    }

    @Test
    void anExpiryLetsAWaitingSubmitterIn() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.block()));
        pools.occupy(pool, 1);
        TaskFuture<?> doomed = pool.withQueueTimeout(Duration.ofMillis(20)).submit(() -> {});

        pool.execute(() -> {});
        assertThat(failure(doomed)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void aTimersTimeoutCountsFromWhenItIsDue() {
        TaskPool pool = pools.create();
        pool.pause();
        long before = System.nanoTime();
        ScheduledFuture<?> timer = pool.withQueueTimeout(SHORT).schedule(() -> {}, Duration.ofMillis(20));

        assertThat(failure(timer)).isInstanceOf(TimeoutException.class);
        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(25_000_000);
    }

    @Test
    void aBlockedCallbackHoldsUpNeitherTimersNorOtherExpiries() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool.withKey("taken"), 1);
        Submitter behindKey = pool.withKey("taken").withQueueTimeout(SHORT);
        Gate callback = pools.gate();
        pools.run(() -> behindKey.submit(() -> {}).handle((value, e) -> {
            callback.run();
            return null;
        }));
        callback.awaitArrivals(1);

        assertThat(result(pool.schedule(() -> "fired", SHORT))).isEqualTo("fired");
        assertThat(failure(behindKey.submit(() -> {}))).isInstanceOf(TimeoutException.class);
    }

    @Test
    void blockedHandlersTakeABoundedNumberOfThreadsOutsideTheMaximum() {
        Gate handler = pools.gate();
        TaskPool pool = pools.create(b -> b.threads(2).onFailure(report -> handler.run()));
        pools.occupy(pool.withKey("taken"), 1);
        for (int i = 0; i < 500; i++) {
            pool.withKey("taken").withQueueTimeout(SHORT).execute(() -> {});
        }
        handler.awaitArrivals(1);

        assertThat(result(pool.schedule(() -> "fired", Duration.ofMillis(50)))).isEqualTo("fired");
        assertThat(pool.stats().threads()).isEqualTo(2);
        assertThat(handler.arrivals()).isLessThan(100);
        handler.open();
        handler.awaitArrivals(500);
    }

    @Test
    void aDeadlineKeepsNothingOnceItsTaskHasRun() {
        TaskPool pool = pools.create();
        untilCollected(new WeakReference<>(result(pool.withQueueTimeout(LONG).submit(Object::new))));
        assertThat(pool.stats().pendingTimers()).isZero();

        pool.shutdown();
        until("the pool terminates", pool::isTerminated);
    }

    @Test
    void anExpiredTaskIsNotKeptThoughTheQueueStandsStill() {
        TaskPool pool = pools.create();
        pool.pause();
        pool.execute(() -> {});
        Runnable task = new FutureTask<>(() -> 1);
        WeakReference<Object> reference = new WeakReference<>(task);
        failure(pool.withQueueTimeout(SHORT).submit(task));
        task = null;

        untilCollected(reference);
    }

    @Test
    void aTimeoutMustBePositiveAndCanBeHuge() {
        TaskPool pool = pools.create();
        for (Duration bad : List.of(Duration.ZERO, Duration.ofNanos(-1))) {
            assertThatIllegalArgumentException().isThrownBy(() -> pool.withQueueTimeout(bad));
            assertThatIllegalArgumentException().isThrownBy(() -> pool.withRunTimeout(bad));
        }
        Duration huge = Duration.ofSeconds(Long.MAX_VALUE);
        assertThat(result(pool.withQueueTimeout(huge).withRunTimeout(huge).submit(() -> "ran")))
                .isEqualTo("ran");
    }
}
