package io.millrace.contract;

import static io.millrace.Priority.HIGH;
import static io.millrace.Priority.LOW;
import static io.millrace.TaskRejectedException.Reason.QUEUE_FULL;
import static io.millrace.TaskRejectedException.Reason.TIMED_OUT;
import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.PoolState;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What each {@link Overflow} policy does with a task that finds no room. */
class OverflowTest extends ContractTest {
    private final Queue<String> ran = new ConcurrentLinkedQueue<>();
    private Gate worker;

    /** Its one worker is blocked, and "a" and "b" fill its queue. */
    private TaskPool fullPool(Overflow policy) {
        TaskPool pool =
                pools.create(b -> b.threads(1).queueCapacity(2).whenFull(policy).aging(FOREVER));
        worker = pools.occupy(pool, 1);
        pool.execute(task("a"));
        pool.execute(task("b"));
        return pool;
    }

    private Runnable task(String name) {
        return () -> ran.add(name);
    }

    private void drain(TaskPool pool) {
        worker.open();
        awaitIdle(pool);
    }

    @Test
    void blockWaitsForRoom() {
        TaskPool pool = fullPool(Overflow.block());
        Actor<Void> submitter = pools.run(() -> pool.execute(task("c"))).awaitWaiting();
        stays(() -> assertThat(submitter.isDone()).isFalse());
        worker.open();
        submitter.result();
        drain(pool);
        assertThat(ran).containsExactly("a", "b", "c");
    }

    @Test
    void blockAdmitsAsSoonAsOnePlaceIsFree() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1000).whenFull(Overflow.block()));
        Gate first = pools.occupy(pool, 1);
        fill(pool, pools.gate());
        Actor<Void> submitter = pools.run(() -> pool.execute(NOTHING)).awaitWaiting();
        first.open();
        submitter.result();
        assertThat(pool.stats().queued()).isEqualTo(1000);
    }

    @Test
    void blockRefusesAfterItsTimeoutAndNotBefore() {
        TaskPool pool = fullPool(Overflow.block(Duration.ofMillis(30)));
        long start = System.nanoTime();
        assertRefused(TIMED_OUT, () -> pool.execute(MUST_NOT_RUN));
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(30));
        assertThat(pool.stats().rejected()).isEqualTo(1);
    }

    @Test
    void aSubmitterThatWaitsDoesNotHoldUpOtherPriorities() {
        TaskPool pool = fullPool(Overflow.block(ChronoUnit.FOREVER.getDuration()));
        pools.run(() -> pool.execute(NOTHING)).awaitWaiting();
        pool.withPriority(HIGH).execute(NOTHING);
        assertThat(pool.stats().queued(HIGH)).isEqualTo(1);
    }

    @Test
    void rejectSaysWhy() {
        TaskPool pool = fullPool(Overflow.reject());
        TaskRejectedException refusal = assertRefused(QUEUE_FULL, () -> pool.submit(MUST_NOT_RUN));
        assertThat(refusal.poolState()).isEqualTo(PoolState.RUNNING);
        assertThat(refusal.getMessage()).contains(pool.config().name(), "full").containsIgnoringCase("running");
    }

    @Test
    void callerRunsUsesTheSubmittersThread() {
        TaskPool pool = fullPool(Overflow.callerRuns());
        pool.execute(task("c"));
        assertThat(ran).containsExactly("c");
        assertThat(pool.submit(Thread::currentThread)).isCompletedWithValue(Thread.currentThread());
        assertThat(pool.stats().ranInCaller()).isEqualTo(2);
        assertThat(pool.stats().completed()).isEqualTo(2);
    }

    @Test
    void callerRunsReportsFailuresAsAWorkerWould() {
        TaskPool pool = fullPool(Overflow.callerRuns());
        RuntimeException boom = new IllegalStateException();
        pool.execute(throwing(boom));
        assertThat(pools.takeFailure().cause()).isSameAs(boom);
        assertThat(failure(pool.submit(failing(boom)))).isSameAs(boom);
        assertThat(pool.stats().failed()).isEqualTo(2);
    }

    @Test
    void callerRunsKeepsTheCallersInterrupt() {
        TaskPool pool = fullPool(Overflow.callerRuns());
        Thread.currentThread().interrupt();
        pool.submit(NOTHING);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void callerRunsWaitsWhileThePoolIsPaused() {
        TaskPool pool = fullPool(Overflow.callerRuns());
        pool.pause();
        Actor<Void> submitter = pools.run(() -> pool.execute(task("c"))).awaitWaiting();
        worker.open();
        stays(() -> assertThat(ran).isEmpty());
        pool.resume();
        submitter.result();
        drain(pool);
        assertThat(ran).containsExactlyInAnyOrder("a", "b", "c");
    }

    @Test
    void terminationWaitsForATaskThatRunsInItsCaller() {
        TaskPool pool = fullPool(Overflow.callerRuns());
        Gate inCaller = pools.gate();
        pools.run(() -> pool.execute(inCaller));
        inCaller.awaitArrivals(1);
        worker.open();
        pool.shutdown();
        stays(() -> assertThat(pool.isTerminated()).isFalse());
        inCaller.open();
        awaitTermination(pool);
    }

    @Test
    void discardDropsTheNewTask() {
        TaskPool pool = fullPool(Overflow.discard());
        pool.execute(task("c"));
        drain(pool);
        assertThat(ran).containsExactly("a", "b");
        assertThat(pool.stats().dropped()).isEqualTo(1);
    }

    @Test
    void discardOldestDropsTheOldestOfTheSamePriority() {
        TaskPool pool = fullPool(Overflow.discardOldest());
        Stream.of("x", "y", "z").forEach(name -> pool.withPriority(LOW).execute(task(name)));
        pool.execute(task("c"));
        drain(pool);
        assertThat(ran).containsExactly("b", "c", "y", "z");
        assertThat(pool.stats().dropped()).isEqualTo(2);
    }

    @Test
    void discardOldestPassesOverContinuationsAndKeepsTheirPlace() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(3).whenFull(Overflow.discardOldest()));
        worker = pools.occupy(pool, 1);
        pool.asContinuation().execute(task("continuation"));
        Stream.of("a", "b", "c").forEach(name -> pool.execute(task(name)));
        drain(pool);
        assertThat(ran).containsExactly("continuation", "b", "c");
    }

    @Test
    void aHandlerCanTakeATaskOver() {
        List<Runnable> taken = new ArrayList<>();
        List<Object> seen = new ArrayList<>();
        TaskPool pool = fullPool(Overflow.handler((task, full) -> {
            seen.addAll(List.of(full, Thread.currentThread()));
            return taken.add(task);
        }));
        TaskFuture<String> future = pool.submit(() -> "later");
        assertThat(seen).containsExactly(pool, Thread.currentThread());
        assertThat(future).isNotDone();
        taken.get(0).run();
        assertThat(future).isCompletedWithValue("later");

        TaskFuture<?> abandoned = pool.submit(MUST_NOT_RUN);
        ((Future<?>) taken.get(1)).cancel(false);
        taken.get(1).run();
        assertThat(abandoned).isCancelled();
        assertThat(pool.stats().completed()).isEqualTo(1);
        assertThat(pool.stats().cancelled()).isEqualTo(1);

        pool.execute(MUST_NOT_RUN);
        assertThat(taken.get(2)).isSameAs(MUST_NOT_RUN);
        assertThat(pool.stats().handedBack()).isEqualTo(1);
    }

    @Test
    void whatAHandlerIsGivenIsTheTasksFutureToo() throws Exception {
        List<Future<?>> taken = new ArrayList<>();
        TaskPool pool = fullPool(Overflow.handler((task, full) -> taken.add((Future<?>) task)));
        pool.submit(() -> "later");
        pool.submit(MUST_NOT_RUN);
        Future<?> run = taken.get(0);
        Future<?> cancelled = taken.get(1);
        assertThat(run.isDone()).isFalse();

        ((Runnable) run).run();

        assertThat(run.isDone()).isTrue();
        assertThat(run.cancel(true)).isFalse();
        assertThat(run.isCancelled()).isFalse();
        assertThat(run.get()).isEqualTo("later");
        assertThat(run.get(0, TimeUnit.SECONDS)).isEqualTo("later");
        assertThat(cancelled.cancel(true)).isTrue();
        assertThat(cancelled.isCancelled()).isTrue();
    }

    @Test
    void aHandlerCanDropATask() {
        TaskPool pool = fullPool(Overflow.handler((task, full) -> false));
        assertThat(pool.submit(MUST_NOT_RUN)).isCancelled();
        assertThat(pool.stats().dropped()).isEqualTo(1);
    }

    @Test
    void whatAHandlerThrowsReachesTheSubmitter() {
        RuntimeException busy = new IllegalStateException("busy");
        TaskPool pool = fullPool(Overflow.handler((task, full) -> {
            throw busy;
        }));
        assertThatThrownBy(() -> pool.submit(MUST_NOT_RUN)).isSameAs(busy);
        assertThat(pool.stats().rejected()).isEqualTo(1);
    }

    @Test
    void aHandlerCanResubmitAtAnotherPriority() {
        TaskPool pool =
                fullPool(Overflow.handler((task, full) -> full.withPriority(LOW).tryExecute(task)));
        TaskFuture<?> demoted = pool.submit(task("c"));
        drain(pool);
        assertThat(demoted).isCompleted();
        assertThat(ran).containsExactly("a", "b", "c");
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void tryExecuteIgnoresThePolicy(Overflow policy) {
        TaskPool pool = fullPool(policy);
        FutureTask<?> own = new FutureTask<>(task("c"), null);
        assertThat(pool.tryExecute(own)).isFalse();
        assertThat(own.isDone()).isFalse();
        drain(pool);
        assertThat(ran).containsExactly("a", "b");
        assertThat(pool.stats().rejected()).isEqualTo(1);
    }
}
