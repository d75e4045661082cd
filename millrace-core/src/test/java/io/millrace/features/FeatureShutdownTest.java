package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.PoolState;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.UnfinishedWork;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.SimpleFormatter;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 21 and 22, as they concern timers, keys, deadlines and loops. */
class FeatureShutdownTest {
    private static final Duration SOON = Duration.ofMillis(2);
    private static final Duration NEVER = Duration.ofDays(1);

    @RegisterExtension
    final Pools pools = new Pools();

    private final List<Integer> ran = Collections.synchronizedList(new ArrayList<>());

    @Test
    void drainingRunsKeyedBacklogsInOrderAndRefusesNewKeyedTasks() {
        TaskPool pool = pools.create(b -> b.threads(3));
        Submitter key = pool.withKey("k");
        Gate gate = pools.occupy(key, 1);
        IntStream.range(0, 500).forEach(i -> key.execute(() -> ran.add(i)));
        pool.shutdown();

        assertThatThrownBy(() -> key.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        assertThat(pool.state()).isEqualTo(PoolState.DRAINING);
        gate.open();
        until("the pool terminates", pool::isTerminated);
        assertThat(ran).hasSize(500).isSorted();
    }

    @Test
    void drainingAcceptsTheContinuationsOfAcceptedWork() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.occupy(pool, 2);
        LongAdder visits = new LongAdder();
        pool.forEach(0, 1_000, i -> visits.increment());
        CompletableFuture<Integer> stage = pool.submit(() -> {
                    pool.forEach(0, 1_000, i -> visits.increment()).join();
                    return pool.fork(() -> 1).join();
                })
                .thenApplyAsync(one -> one + 1);
        pool.shutdown();

        assertThatThrownBy(() -> pool.forEach(0, 1, i -> {})).isInstanceOf(TaskRejectedException.class);
        gate.open();
        until("the pool terminates", pool::isTerminated);
        assertThat(result(stage)).isEqualTo(2);
        assertThat(visits.sum()).isEqualTo(2_000);
    }

    @Test
    void aTimerFiresAfterShutdownThoughThePoolHadNoWorker() {
        TaskPool pool = pools.create();
        ScheduledFuture<String> timer = pool.withKey("k").schedule(() -> "fired", Duration.ofMillis(20));
        pool.shutdown();

        assertThat(result(timer)).isEqualTo("fired");
        until("the pool terminates", pool::isTerminated);
    }

    @Test
    void cancellingTheLastTimerEndsADrainingPool() throws InterruptedException {
        TaskPool pool = pools.create();
        ScheduledFuture<?> timer = pool.schedule(() -> {}, NEVER);
        pool.shutdown();
        assertThat(pool.awaitTermination(10, MILLISECONDS)).isFalse();

        timer.cancel(false);
        until("the pool terminates", pool::isTerminated);
    }

    @Test
    void shutdownCancelsAPeriodicTaskThatIsDueAndQueued() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        ScheduledFuture<?> timer = pool.scheduleAtFixedRate(() -> ran.add(1), SOON, SOON);
        until("it is due", () -> pool.stats().queued() == 1);
        pool.shutdown();
        gate.open();

        until("the pool terminates", pool::isTerminated);
        assertThat(timer.isCancelled()).isTrue();
        assertThat(ran).isEmpty();
    }

    @Test
    void deadlinesStillExpireWhileThePoolDrains() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        TaskFuture<?> waiting = pool.withQueueTimeout(Duration.ofMillis(20)).submit(() -> {});
        CompletableFuture<Throwable> slow =
                pool.withRunTimeout(SOON).submit(pools.gate()).handle((value, e) -> e);
        pool.shutdown();

        assertThat(failure(waiting)).isInstanceOf(TimeoutException.class);
        gate.open();
        assertThat(result(slow)).isInstanceOf(TimeoutException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closeCancelsTimersNotYetDueAndLogsHowMany(boolean afterShutdown) {
        TaskPool pool = pools.create();
        List<ScheduledFuture<?>> timers = Stream.<ScheduledFuture<?>>generate(() -> pool.schedule(() -> {}, NEVER))
                .limit(37)
                .toList();
        if (afterShutdown) {
            pool.shutdown();
        }
        pool.close();

        assertThat(timers).allMatch(Future::isCancelled);
        assertThat(pools.logs())
                .anyMatch(log -> new SimpleFormatter().formatMessage(log).contains("37 "));
    }

    @Test
    void closeRunsTimersThatAreDue() {
        TaskPool pool = pools.create();
        pool.pause();
        ScheduledFuture<String> queued = pool.schedule(() -> "fired", SOON);
        until("it is due", () -> pool.stats().queued() == 1);
        ScheduledFuture<String> immediate = pool.schedule(() -> "fired", Duration.ZERO);
        pool.close();

        assertThat(List.of(result(queued), result(immediate))).containsOnly("fired");
    }

    @Test
    void shutdownWithinCancelsTimersAndReturnsAKeysBacklog() {
        TaskPool pool = pools.create();
        ScheduledFuture<?> timer = pool.schedule(() -> {}, NEVER);
        pools.occupy(pool.withKey("k"), 1);
        pool.withKey("k").execute(() -> ran.add(1));

        UnfinishedWork unfinished = pool.shutdownWithin(SOON);
        assertThat(timer.isCancelled()).isTrue();
        assertThat(unfinished.interrupted()).hasSize(1);
        unfinished.forEach(Runnable::run);
        assertThat(ran).containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void stoppingHandsBackEveryKindOfTaskWhichStillDoesItsWork(boolean interrupt) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.occupy(pool.withKey("k"), 1);
        List<Future<?>> futures = List.of(
                pool.withKey("k").submit(() -> ran.add(0)),
                pool.withQueueTimeout(NEVER).withRunTimeout(NEVER).submit(() -> ran.add(1)),
                pool.schedule(() -> ran.add(2), NEVER),
                pool.schedule(() -> ran.add(3), Duration.ZERO),
                pool.scheduleAtFixedRate(() -> ran.add(4), NEVER, NEVER),
                pool.forEach(5, 8, ran::add));
        FutureTask<Boolean> usersOwn = new FutureTask<>(() -> ran.add(8));
        pool.withKey("k").execute(usersOwn);
        pool.schedule(() -> ran.add(-1), NEVER).cancel(false);

        List<Runnable> handedBack = interrupt ? pool.shutdownNow() : pool.shutdownAfterRunning();
        gate.open();
        pool.close();
        assertThat(futures).allMatch(Future::isCancelled);
        assertThat(usersOwn.isDone()).isFalse();
        assertThat(ran).isEmpty();
        assertThat(handedBack).hasSize(7);
        assertThat(pool.stats().handedBack()).isEqualTo(7);
        handedBack.forEach(Runnable::run);
        assertThat(ran).containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5, 6, 7, 8);
    }

    @Test
    void aKeysTasksAreHandedBackInTheirOrder() {
        TaskPool pool = pools.create();
        pool.pause();
        IntStream.range(0, 30)
                .forEach(i -> pool.withKey("k")
                        .withPriority(List.of(Priority.LOW, Priority.NORMAL, Priority.HIGH)
                                .get(i % 3))
                        .execute(() -> ran.add(i)));

        pool.shutdownNow().forEach(Runnable::run);
        assertThat(ran).hasSize(30).isSorted();
    }

    @Test
    void stoppingEndsALoopThatIsRunningAndDoesNotCallItASuccess() {
        TaskPool pool = pools.create(b -> b.threads(2));
        CountDownLatch started = new CountDownLatch(50);
        TaskFuture<Void> loop = pool.forEach(0, Integer.MAX_VALUE, i -> {
            started.countDown();
            Thread.interrupted();
            LockSupport.parkNanos(10_000);
        });
        Waits.await(started);

        pool.shutdownNow();
        until("the pool terminates", pool::isTerminated);
        assertThat(loop.isCancelled()).isTrue();
    }

    @Test
    void aPeriodicTaskThatIsRunningWhenThePoolStopsIsNotLeftOpen() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        ScheduledFuture<?> timer = pool.scheduleWithFixedDelay(gate, SOON, SOON);
        gate.awaitArrivals(1);

        assertThat(pool.shutdownNow()).isEmpty();
        until("the pool terminates", pool::isTerminated);
        assertThat(timer.isCancelled()).isTrue();
    }

    @Test
    void anExpiryHandlerCanCloseThePool() {
        AtomicReference<TaskPool> self = new AtomicReference<>();
        TaskPool pool = pools.create(b -> b.onFailure(report -> self.get().close()));
        self.set(pool);
        pool.pause();
        pool.withQueueTimeout(SOON).execute(() -> {});

        until("the pool terminates", pool::isTerminated);
    }
}
