package io.millrace.contract;

import static io.millrace.testing.Pools.CORES;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolState;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.UnfinishedWork;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 21: draining, {@code close()} and {@code shutdownWithin}. */
class ShutdownTest extends ContractTest {
    @Test
    void statesOnlyMoveForward() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        pool.execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        assertThat(pool.state()).isEqualTo(PoolState.RUNNING);
        pool.shutdown();
        pool.resume();
        assertThat(pool.state()).isEqualTo(PoolState.DRAINING);
        pool.shutdownNow();
        pool.shutdown();
        assertThat(pool.state()).isEqualTo(PoolState.STOPPING);
        gate.open();
        awaitTermination(pool);
        pool.shutdown();
        pool.shutdownNow();
        pool.shutdownAfterRunning();
        pool.close();
        assertThat(pool.shutdownWithin(Duration.ZERO).allFinished()).isTrue();
        assertThat(pool.state()).isEqualTo(PoolState.TERMINATED);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void closeRunsEverythingAccepted(Config config) {
        TaskPool pool = pools.create(config);
        AtomicInteger ran = new AtomicInteger();
        range(100).forEach(i -> {
            pool.withPriority(priority(i)).execute(ran::incrementAndGet);
            pool.withKey(i % 2).execute(ran::incrementAndGet);
        });
        pool.close();
        assertThat(ran).hasValue(200);
        assertThat(pool.isTerminated()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void drainingAcceptsTheContinuationsOfAcceptedWork(int threads) {
        TaskPool pool = pools.create(b -> b.threads(0, threads));
        Gate gate = pools.gate();
        AtomicInteger ran = new AtomicInteger();
        CompletableFuture<Integer> last = pool.submit(() -> {
                    gate.run();
                    pool.fork(ran::incrementAndGet);
                    pool.asContinuation().execute(ran::incrementAndGet);
                    pool.forEach(0, 10, i -> ran.incrementAndGet()).join();
                    return 1;
                })
                .thenApplyAsync(n -> n + 1)
                .thenApplyAsync(n -> n + 1);
        pool.shutdown();
        gate.open();
        awaitTermination(pool);
        assertThat(last).isCompletedWithValue(3);
        assertThat(ran).hasValue(12);
    }

    @Test
    void aDrainingPoolStillGrowsForBlockedWorkers() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        pool.pause();
        repeat(CORES + 8, () -> pool.execute(gate));
        pool.shutdown();
        gate.awaitArrivals(CORES + 8);
    }

    @Test
    void shutdownCancelsPeriodicTimersAndLetsOneShotsFire() {
        TaskPool pool = pools.create();
        ScheduledFuture<?> periodic = pool.scheduleAtFixedRate(MUST_NOT_RUN, FOREVER, FOREVER);
        ScheduledFuture<String> soon = pool.schedule(() -> "fired", Duration.ofMillis(30));
        ScheduledFuture<?> distant = pool.schedule(MUST_NOT_RUN, FOREVER);
        pool.shutdown();
        assertThat(result(soon)).isEqualTo("fired");
        assertThat(periodic.isCancelled()).isTrue();
        stays(() -> assertThat(pool.isTerminated()).isFalse());
        distant.cancel(false);
        awaitTermination(pool);
    }

    @Test
    void noThreadOutlivesTermination() {
        repeat(30, () -> {
            TaskPool pool = pools.create(b -> b.threads(2, 4));
            pool.schedule(NOTHING, Duration.ofNanos(100_000));
            failure(pool.submit(failing(new IOException())));
            pool.shutdown();
            awaitTermination(pool);
            assertThat(Pools.threadsOf(pool)).isEmpty();
        });
    }

    @Test
    void aPoolTerminatesThoughNobodyWaitsForIt() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pool.execute(pool::shutdown);
        until("the threads are gone", () -> Pools.threadsOf(pool).isEmpty());
        assertThat(pool.isTerminated()).isTrue();
    }

    @Test
    void closeCancelsTimersNotYetDueAndLogsHowMany() {
        TaskPool pool = pools.create();
        List<ScheduledFuture<?>> timers = new ArrayList<>();
        repeat(13, () -> timers.add(pool.schedule(MUST_NOT_RUN, FOREVER)));
        pool.close();
        assertThat(timers).allMatch(Future::isCancelled);
        assertThat(pools.logs())
                .singleElement()
                .extracting(new SimpleFormatter()::formatMessage)
                .asString()
                .contains(pool.config().name())
                .containsPattern("\\b13\\b");
    }

    @Test
    void anOrdinaryCloseLogsNothing() {
        TaskPool pool = pools.create();
        pool.execute(NOTHING);
        pool.close();
        assertThat(pools.logs()).isEmpty();
    }

    @Test
    void closeByAWorkerDoesNotWait() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskFuture<String> queued = result(pool.submit(() -> {
            TaskFuture<String> next = pool.submit(() -> "ran");
            pool.close();
            return next;
        }));
        awaitTermination(pool);
        assertThat(queued).isCompletedWithValue("ran");
    }

    @Test
    void closeInACallbackOnAHelperThreadDoesNotWait() {
        TaskPool pool = pools.create();
        pool.pause();
        result(pool.withQueueTimeout(Duration.ofMillis(20)).submit(MUST_NOT_RUN).handle((none, timeout) -> {
            pool.close();
            return timeout;
        }));
        awaitTermination(pool);
    }

    @Test
    void anInterruptedCloseStopsReportsWaitsAndRestoresTheInterrupt() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        pool.execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        pool.withName("never started").execute(MUST_NOT_RUN);
        TaskFuture<?> future = pool.submit(MUST_NOT_RUN);
        FutureTask<?> own = new FutureTask<>(MUST_NOT_RUN, null);
        pool.execute(own);
        Actor<Boolean> closer = pools.call(() -> {
            pool.close();
            return Thread.interrupted();
        });
        closer.awaitWaiting().thread().interrupt();
        until("the running task is interrupted", () -> gate.interrupts() > 0);
        stays(() -> assertThat(closer.isDone()).isFalse());
        gate.open();
        assertThat(closer.result()).isTrue();
        assertThat(future).isCancelled();
        assertThat(own.isCancelled()).as("a future that nobody gets back").isTrue();
        assertThat(pools.takeFailures())
                .allMatch(failure -> failure.kind() == TaskFailure.Kind.NEVER_STARTED)
                .extracting(TaskFailure::taskName)
                .containsOnlyOnce("never started");
    }

    @Test
    void shutdownWithinReturnsAsSoonAsAllIsDone() {
        TaskPool pool = pools.create();
        TaskFuture<?> task = pool.submit(sleeping(5));
        ScheduledFuture<?> timer = pool.schedule(MUST_NOT_RUN, FOREVER);
        assertThat(pool.shutdownWithin(ChronoUnit.FOREVER.getDuration()).allFinished())
                .isTrue();
        assertThat(task).isCompleted();
        assertThat(timer.isCancelled()).isTrue();
        assertThat(pool.isTerminated()).isTrue();
    }

    @Test
    void shutdownWithinStopsAfterTheGraceAndSaysWhatDidNotFinish() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        pool.withName("stubborn").execute(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        pool.execute(MUST_NOT_RUN);
        long start = System.nanoTime();
        UnfinishedWork unfinished = pool.shutdownWithin(Duration.ofMillis(30));
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(30));
        assertThat(unfinished).containsExactly(MUST_NOT_RUN);
        assertThat(unfinished.interrupted()).singleElement().asString().contains("stubborn");
        assertThat(unfinished.allFinished()).isFalse();
        assertThat(pool.state()).isEqualTo(PoolState.STOPPING);
        until("the running task is interrupted", () -> gate.interrupts() > 0);
    }

    @Test
    void anInterruptEndsTheGrace() {
        TaskPool pool = pools.create(b -> b.threads(1));
        pools.occupy(pool, 1);
        pool.execute(MUST_NOT_RUN);
        Thread.currentThread().interrupt();
        UnfinishedWork unfinished = pool.shutdownWithin(FOREVER);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(unfinished).hasSize(1);
    }

    @Test
    void shutdownWithinRefusesThePoolsOwnThread() {
        TaskPool pool = pools.create();
        assertThat(failure(pool.submit(() -> pool.shutdownWithin(FOREVER)))).isInstanceOf(IllegalStateException.class);
        assertThat(pool.isShutdown()).isFalse();
    }
}
