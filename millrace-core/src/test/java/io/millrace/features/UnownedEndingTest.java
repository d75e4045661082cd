package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 3, 9 and 23 for a task of an unowned executor that the pool does not run. */
class UnownedEndingTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final AtomicInteger runs = new AtomicInteger();
    private final Runnable task = runs::incrementAndGet;
    private final List<Callable<Integer>> tasks = List.of(runs::incrementAndGet);

    private TaskPool fullPool() {
        TaskPool pool = pools.create(b -> b.queueCapacity(0).whenFull(Overflow.block()));
        pool.pause();
        return pool;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itsShutdownRefusesItsWaitingSubmittersWhileThePoolStaysFull(boolean now) {
        TaskPool pool = fullPool();
        ExecutorService executor = pool.unowned();
        Actor<Void> siblings = pools.run(() -> pool.unowned().execute(task)).awaitWaiting();
        List<Actor<Void>> submitters = Stream.<Executable>of(
                        () -> executor.execute(task),
                        () -> executor.execute(new FutureTask<>(task, 1)),
                        () -> CompletableFuture.runAsync(task, executor).get(),
                        () -> executor.submit(task).get(),
                        () -> executor.invokeAll(tasks),
                        () -> executor.invokeAll(tasks, 1, HOURS),
                        () -> executor.invokeAny(tasks))
                .map(submission -> pools.run(submission).awaitWaiting())
                .toList();
        if (now) {
            executor.shutdownNow();
        } else {
            executor.shutdown();
        }

        for (Actor<Void> submitter : submitters) {
            assertThat(submitter.failure())
                    .isInstanceOfSatisfying(
                            TaskRejectedException.class,
                            refusal -> assertThat(refusal.reason()).isEqualTo(TaskRejectedException.Reason.SHUT_DOWN));
        }
        assertThat(executor.isTerminated()).isTrue();
        assertThat(siblings.isDone()).isFalse();
        pool.resume();
        siblings.result();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInvokedTaskIsEitherHandedBackOrRefused(boolean any) {
        TaskPool pool = pools.create(b -> b.queueCapacity(1).whenFull(Overflow.block()));
        pool.pause();
        ExecutorService executor = pool.unowned();
        List<Callable<Integer>> three =
                List.of(runs::incrementAndGet, () -> runs.addAndGet(10), () -> runs.addAndGet(100));
        Actor<?> caller = pools.call(() -> any ? executor.invokeAny(three) : executor.invokeAll(three, 1, HOURS))
                .awaitWaiting();
        executor.shutdownNow().forEach(Runnable::run);

        assertThat(caller.failure()).isInstanceOf(TaskRejectedException.class);
        // The task that had a place is handed back, unless the refused call cancels it first.
        assertThat(runs).hasValueLessThanOrEqualTo(1);
    }

    @Test
    void shutdownNowSparesAForkThatRunsOnTopOfItsTask() {
        TaskPool pool = pools.create(b -> b.threads(1));
        ScheduledExecutorService lent = pool.unowned();
        Gate fork = pools.gate();
        Future<Boolean> interrupted = lent.submit(() -> {
            pool.fork(Executors.callable(fork)).join();
            return Thread.interrupted();
        });
        fork.awaitArrivals(1);
        lent.shutdownNow();
        Waits.stays(() -> assertThat(fork.interrupts()).isZero());
        fork.open();
        assertThat(Waits.result(interrupted)).isTrue();
    }

    @Test
    void anInvocationEndsOnceItsTasksAreHandedBack() {
        TaskPool pool = pools.create();
        pool.pause();
        ExecutorService executor = pool.unowned();
        Actor<Integer> any = pools.call(() -> executor.invokeAny(tasks)).awaitWaiting();
        Actor<List<Future<Integer>>> all =
                pools.call(() -> executor.invokeAll(tasks, 1, HOURS)).awaitWaiting();

        assertThat(executor.shutdownNow()).hasSize(2);
        assertThat(any.failure()).hasCauseInstanceOf(CancellationException.class);
        assertThat(all.result()).singleElement().matches(Future::isCancelled);
        assertThat(runs).hasValue(0);
    }

    @Test
    void invokeAllThatIsInterruptedWhileItWaitsForRoomSaysSo() {
        ExecutorService executor = fullPool().unowned();
        Actor<?> caller = pools.call(() -> executor.invokeAll(tasks)).awaitWaiting();
        caller.thread().interrupt();

        assertThat(caller.failure()).isInstanceOf(InterruptedException.class);
    }

    @Test
    void onlyATaskWithAFutureIsShedAndThatIsNotSilent() {
        TaskPool pool = pools.create(b -> b.threads(1).shedding(Duration.ofMillis(1), Duration.ofMillis(2)));
        ExecutorService executor = pool.unowned();
        pool.pause();
        Gate gate = pools.gate();
        pool.execute(gate);
        executor.execute(task);
        Future<?> unread = executor.submit(task);
        pool.resume();
        until("the submitted task is shed", unread::isDone);
        gate.open();
        pool.close();

        assertThat(runs).hasValue(1);
        assertThat(pool.stats().shed()).isOne();
        assertThat(pools.takeFailures()).extracting(TaskFailure::kind).containsExactly(TaskFailure.Kind.UNREAD);
    }

    @Test
    void aTaskThatAPropagatorKeepsFromRunningIsReported() {
        IllegalStateException noContext = new IllegalStateException();
        TaskPool pool = pools.create(b -> b.propagate(work -> () -> {
            throw noContext;
        }));
        ScheduledExecutorService executor = pool.unowned();
        executor.execute(task);
        assertThat(pools.takeFailure().cause()).isSameAs(noContext);
        ScheduledFuture<?> periodic = executor.scheduleAtFixedRate(task, 0, 1, HOURS);
        assertThat(pools.takeFailure().cause()).isSameAs(noContext);
        pool.close();

        assertThat(periodic.isDone()).isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }

    @Test
    void itTerminatesOnceThePoolHasCancelledItsPeriodicTask() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        ScheduledFuture<?> periodic = executor.scheduleAtFixedRate(task, 1, 1, HOURS);
        pool.close();

        assertThat(periodic.isCancelled()).isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }

    @Test
    void closingCancelsATimerThatIsBeingSet() {
        TaskPool pool = pools.create();
        Gate inEquals = pools.gate();
        Object slowKey = new Object() {
            @Override
            public boolean equals(Object other) {
                inEquals.run();
                return this == other;
            }

            @Override
            public int hashCode() {
                return "k".hashCode();
            }
        };
        ScheduledFuture<?> other = pool.withKey("k").schedule(task, 1, HOURS);
        ScheduledExecutorService executor = pool.withKey(slowKey).unowned();
        Actor<ScheduledFuture<?>> setter = pools.call(() -> executor.schedule(task, 1, HOURS));
        inEquals.awaitArrivals(1);
        Actor<Boolean> closer = pools.call(() -> {
            ((AutoCloseable) executor).close();
            return executor.isTerminated();
        });
        closer.awaitWaiting();

        inEquals.open();

        assertThat(setter.result().isCancelled()).isTrue();
        assertThat(closer.result()).isTrue();
        assertThat(other.cancel(false)).isTrue();
    }

    @Test
    void aPeriodicPartThatExpiresFailsItsWhole() {
        TaskPool pool = pools.create();
        TaskFuture<Integer> whole = pool.newFuture();
        pool.pause();
        ScheduledFuture<?> periodic =
                pool.asPartOf(whole).withQueueTimeout(Duration.ofMillis(1)).scheduleAtFixedRate(task, 0, 1, HOURS);

        assertThat(failure(periodic)).isInstanceOf(TimeoutException.class);
        assertThat(failure(whole)).isInstanceOf(TimeoutException.class);
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
    }
}
