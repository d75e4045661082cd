package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@link Submitter#withRunTimeout}. */
class RunTimeoutTest {
    private static final Duration SHORT = Duration.ofMillis(5);

    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void itFailsTheFutureAndInterruptsThatTaskAlone() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate bystander = pools.occupy(pool, 1);
        Gate slow = pools.gate();
        long before = System.nanoTime();
        TaskFuture<?> future = pool.withRunTimeout(SHORT).submit(slow);
        TaskFuture<Boolean> next = pool.submit(Thread::interrupted);

        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
        assertThat(System.nanoTime() - before).isGreaterThanOrEqualTo(SHORT.toNanos());
        assertThat(result(next)).isFalse();
        assertThat(slow.interrupts()).isOne();
        assertThat(bystander.interrupts()).isZero();
        bystander.open();
        Pools.awaitIdle(pool);
        assertThat(pool.stats().expired()).isOne();
    }

    @Test
    void theFutureFailsThoughTheTaskIgnoresItsInterrupt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate stubborn = pools.gate();
        TaskFuture<?> future = pool.withRunTimeout(SHORT).submit(stubborn::runIgnoringInterrupts);

        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
        assertThat(pool.stats().busyThreads()).isOne();
    }

    @Test
    void anOverdueTaskKeepsItsKeyUntilItReturns() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate stubborn = pools.gate();
        TaskFuture<?> overdue = pool.withKey("k").withRunTimeout(SHORT).submit(stubborn::runIgnoringInterrupts);
        TaskFuture<Boolean> next = pool.withKey("k").submit(Thread::interrupted);
        failure(overdue);
        stays(() -> assertThat(next.isDone()).isFalse());

        stubborn.open();
        assertThat(result(next)).isFalse();
    }

    @Test
    void timeInTheQueueDoesNotCount() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> future = pool.withRunTimeout(SHORT).submit(pools.gate());
        stays(() -> assertThat(future.isDone()).isFalse());

        long resumed = System.nanoTime();
        pool.resume();
        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
        assertThat(System.nanoTime() - resumed).isGreaterThanOrEqualTo(SHORT.toNanos());
    }

    @Test
    void withoutAFutureTheExpiryIsReportedOnce() {
        TaskPool pool = pools.create();
        Gate slow = pools.gate();
        pool.withName("crawl").withRunTimeout(SHORT).execute(slow);
        pool.close();

        assertThat(slow.interrupts()).isOne();
        assertThat(pools.takeFailures()).singleElement().satisfies(report -> {
            assertThat(report.kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
            assertThat(report.cause()).isInstanceOf(TimeoutException.class).hasMessageContaining("crawl");
        });
    }

    @Test
    void theTaskOfAPlainCompletableFutureIsNotInterrupted() {
        Submitter hasty = pools.create(b -> b.threads(2)).withRunTimeout(SHORT);
        Gate gate = pools.gate();
        CompletableFuture<Void> plain = CompletableFuture.runAsync(gate, hasty);
        gate.awaitArrivals(1);
        failure(hasty.submit(pools.gate()));

        gate.open();
        result(plain);
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void itAppliesToATimer() {
        ScheduledFuture<?> timer = pools.create().withRunTimeout(SHORT).schedule(pools.gate(), SHORT);

        assertThat(failure(timer)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void itAppliesUnderCallerRunsAndLeavesTheCallerUninterrupted() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        pools.occupy(pool, 1);
        Gate slow = pools.gate();
        TaskFuture<?> future = pool.withRunTimeout(SHORT).submit(slow);

        assertThat(Thread.interrupted()).isFalse();
        assertThat(slow.threads()).containsExactly(Thread.currentThread());
        assertThat(failure(future)).isInstanceOf(TimeoutException.class);
    }

    @Test
    void aJoinedForksTimeoutDoesNotInterruptItsJoiner() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<Boolean> outer = pool.submit(() -> {
            TaskFuture<?> part = pool.withRunTimeout(SHORT).fork(pools.gate());
            assertThatThrownBy(part::join).hasCauseInstanceOf(TimeoutException.class);
            return Thread.interrupted();
        });

        assertThat(result(outer)).isFalse();
    }

    @Test
    void aDeadlineKeepsNothingOnceItsTaskHasEnded() {
        TaskPool pool = pools.create();
        untilCollected(new WeakReference<>(
                result(pool.withRunTimeout(Duration.ofDays(1)).submit(Object::new))));

        pool.shutdown();
        until("the pool terminates", pool::isTerminated);
    }
}
