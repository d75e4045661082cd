package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 23, and guarantees 2 to 5 for tasks sent through {@link TaskPool#unowned()}. */
class UnownedTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    private static void awaitTermination(ExecutorService executor) throws InterruptedException {
        assertThat(executor.awaitTermination(Waits.PATIENCE.toSeconds(), SECONDS))
                .isTrue();
        assertThat(executor.isTerminated()).isTrue();
    }

    private static void close(ExecutorService executor) throws Exception {
        ((AutoCloseable) executor).close();
    }

    @Test
    void itsShutdownLeavesThePoolAndOtherExecutorsAlone() throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(3));
        ScheduledExecutorService executor = pool.unowned();
        ScheduledExecutorService sibling = pool.unowned();
        Gate direct = pools.occupy(pool, 1);
        Gate siblings = pools.occupy(sibling, 1);
        ScheduledFuture<?> periodic = sibling.scheduleAtFixedRate(() -> {}, 1, 1, HOURS);
        assertThat(Pools.owns(pool, result(executor.submit(Thread::currentThread))))
                .isTrue();

        assertThat(executor.shutdownNow()).isEmpty();
        awaitTermination(executor);
        assertThat(pool.isShutdown() || sibling.isShutdown() || periodic.isDone())
                .isFalse();
        assertThat(result(sibling.submit(() -> "ran"))).isEqualTo("ran");
        assertThat(direct.interrupts() + siblings.interrupts()).isZero();
    }

    @Test
    void shutdownRefusesNewTasksAndEndsWhenItsOwnHaveRun() throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(1));
        ScheduledExecutorService executor = pool.unowned();
        assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();
        Gate gate = pools.occupy(executor, 1);
        Future<String> queued = executor.submit(() -> {}, "ran");
        executor.shutdown();

        assertThatThrownBy(() -> executor.execute(() -> {}))
                .isInstanceOf(TaskRejectedException.class)
                .hasMessageContaining(pool.config().name());
        assertThatThrownBy(() -> executor.invokeAny(List.of(() -> 1))).isInstanceOf(TaskRejectedException.class);
        assertThat(executor.isShutdown()).isTrue();
        assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();
        gate.open();
        awaitTermination(executor);
        assertThat(result(queued)).isEqualTo("ran");
    }

    @Test
    void shutdownNowInterruptsItsTasksAndHandsBackTheRestInOrder() throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(1));
        ScheduledExecutorService executor = pool.unowned();
        Gate gate = pools.occupy(executor, 1);
        Runnable plain = () -> ran.add("execute");
        FutureTask<Boolean> usersOwn = new FutureTask<>(() -> ran.add("user's future"));
        executor.execute(plain);
        executor.execute(usersOwn);
        Future<?> submitted = executor.submit(() -> ran.add("submit"));
        Future<?> timer = executor.schedule(() -> ran.add("timer"), 1, HOURS);
        TaskFuture<Boolean> others = pool.submit(Thread::interrupted);

        List<Runnable> handedBack = executor.shutdownNow();
        awaitTermination(executor);
        assertThat(gate.interrupts()).isOne();
        assertThat(result(others)).isFalse();
        assertThat(List.of(submitted, timer)).allMatch(Future::isCancelled);
        assertThat(ran).isEmpty();
        assertThat(handedBack).startsWith(plain, usersOwn);
        handedBack.forEach(Runnable::run);
        assertThat(ran).containsExactly("execute", "user's future", "submit", "timer");
        assertThat(executor.shutdownNow()).isEmpty();
    }

    @Test
    void whatItHandsBackIsCountedAsThatAndGivesItsPlaceBackAtOnce() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        pool.pause();
        for (int i = 0; i < 10; i++) {
            executor.execute(() -> ran.add("task"));
        }

        assertThat(executor.shutdownNow()).hasSize(10);

        assertThat(pool.stats().queued()).isZero();
        pool.close();
        assertThat(pool.stats().handedBack()).isEqualTo(10);
        assertThat(pool.stats().completed()).isZero();
    }

    @Test
    void aViewLendsItsOptionsAndAKeysTasksAreHandedBackInOrder() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor =
                pool.withPriority(Priority.LOW).withKey("key").unowned();
        Gate gate = pools.occupy(executor, 1);
        List.of("a", "b", "c").forEach(name -> executor.execute(() -> ran.add(name)));
        assertThat(pool.stats().queued(Priority.LOW)).isEqualTo(3);

        List<Runnable> handedBack = executor.shutdownNow();

        until("it is interrupted", () -> gate.interrupts() == 1);
        assertThat(ran).isEmpty();
        handedBack.forEach(Runnable::run);
        assertThat(ran).containsExactly("a", "b", "c");
    }

    @Test
    void aCallbackOfItsLastTaskMayCloseIt() throws InterruptedException {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        pool.pause();
        TaskFuture<?> cancelled = (TaskFuture<?>) executor.submit(() -> {});
        CompletableFuture<Boolean> closed = cancelled.handle((value, failure) -> {
            Waits.unchecked(() -> close(executor));
            return true;
        });

        pools.run(() -> cancelled.cancel(false)).result();

        assertThat(result(closed)).isTrue();
        awaitTermination(executor);
    }

    @Test
    void aCancelledTaskHoldsUpTerminationOnlyWhileItRuns() throws InterruptedException {
        ScheduledExecutorService executor = pools.create(b -> b.threads(1)).unowned();
        Gate gate = pools.gate();
        Future<?> running = executor.submit(gate::runIgnoringInterrupts);
        gate.awaitArrivals(1);
        Future<?> queued = executor.submit(() -> ran.add("queued"));
        executor.shutdown();
        queued.cancel(false);
        running.cancel(true);

        assertThat(executor.awaitTermination(2, MILLISECONDS)).isFalse();
        until("it is interrupted", () -> gate.interrupts() == 1);
        gate.open();
        awaitTermination(executor);
        assertThat(ran).isEmpty();
    }

    @Test
    void itsFuturesAreDoneOnceItHasTerminated() throws Exception {
        Gate afterTask = pools.gate();
        TaskPool pool = pools.create(b -> b.listener(new TaskListener() {
            @Override
            public void onEnd(TaskInfo task, Throwable failure) {
                afterTask.run();
            }
        }));
        ScheduledExecutorService executor = pool.unowned();
        Future<String> future = executor.submit(() -> "ran");
        afterTask.awaitArrivals(1);
        executor.shutdown();
        assertThat(executor.isTerminated()).isFalse();
        afterTask.open();
        close(executor);

        assertThat(future.isDone()).isTrue();
        assertThat(future.cancel(true)).isFalse();
        assertThat(future.get(0, SECONDS)).isEqualTo("ran");
    }

    @Test
    void closeWaitsForItsTasksAndCancelsItsTimers() {
        ScheduledExecutorService executor = pools.create().unowned();
        Gate gate = pools.occupy(executor, 1);
        ScheduledFuture<?> timer = executor.schedule(() -> {}, 1, HOURS);
        Actor<Void> closer = pools.run(() -> close(executor)).awaitWaiting();
        gate.open();

        closer.result();
        assertThat(executor.isTerminated()).isTrue();
        assertThat(timer.isCancelled()).isTrue();
        assertThat(pools.logs()).anyMatch(log -> log.getMessage().endsWith("1 timer(s) not yet due"));
    }

    @Test
    void closeFromItsOwnTaskDoesNotWait() throws InterruptedException {
        ScheduledExecutorService executor = pools.create().unowned();
        result(executor.submit(() -> {
            close(executor);
            return null;
        }));

        awaitTermination(executor);
    }

    @Test
    void anInterruptedCloseStopsItsTasksAndKeepsTheInterrupt() throws Exception {
        ScheduledExecutorService executor = pools.create(b -> b.threads(1)).unowned();
        Gate gate = pools.occupy(executor, 1);
        FutureTask<Integer> queued = new FutureTask<>(() -> 1);
        executor.execute(queued);
        Thread.currentThread().interrupt();
        close(executor);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(executor.isTerminated()).isTrue();
        assertThat(gate.interrupts()).isOne();
        assertThat(queued.isCancelled()).isTrue();
        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.NEVER_STARTED);
    }

    @Test
    void aTaskThatWaitsForRoomAtShutdownIsRefusedAndNotHandedBack() throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0));
        ScheduledExecutorService executor = pool.unowned();
        Gate gate = pools.occupy(pool, 1);
        Actor<Void> submitter =
                pools.run(() -> executor.execute(() -> ran.add("late"))).awaitWaiting();

        assertThat(executor.shutdownNow()).isEmpty();
        awaitTermination(executor);
        gate.open();
        assertThat(submitter.failure()).isInstanceOf(TaskRejectedException.class);
        Pools.awaitIdle(pool);
        assertThat(ran).isEmpty();
    }

    @Test
    void itsInterruptDoesNotOutliveATaskRunByItsCaller() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()));
        ScheduledExecutorService executor = pool.unowned();
        pools.occupy(pool, 1);
        Gate gate = pools.gate();
        Actor<Boolean> caller = pools.call(() -> {
            executor.execute(gate);
            return Thread.interrupted();
        });
        gate.awaitArrivals(1);
        executor.shutdownNow();

        assertThat(caller.result()).isFalse();
    }

    static List<Overflow> droppingPolicies() {
        return List.of(Overflow.discard(), Overflow.discardOldest(), Overflow.handler((task, pool) -> false));
    }

    @ParameterizedTest
    @MethodSource("droppingPolicies")
    void aTaskThatThePoolDropsIsCancelledAndForgotten(Overflow policy) {
        TaskPool pool = pools.create(b -> b.queueCapacity(0).whenFull(policy));
        ScheduledExecutorService executor = pool.unowned();
        pool.pause();
        FutureTask<Integer> usersOwn = new FutureTask<>(() -> 1);
        executor.execute(usersOwn);
        executor.execute(() -> {});

        assertThat(usersOwn.isCancelled()).isTrue();
        assertThat(executor.submit(() -> {}).isCancelled()).isTrue();
        assertThatThrownBy(() -> CompletableFuture.runAsync(() -> {}, executor))
                .isInstanceOf(TaskRejectedException.class);
        assertThat(executor.shutdownNow()).isEmpty();
        assertThat(executor.isTerminated()).isTrue();
    }

    @Test
    void failuresAreReportedUnlessTheyAreRead() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        executor.execute(() -> {
            throw new IllegalStateException("thrown");
        });
        executor.submit(() -> {
            throw new IOException("unread");
        });
        assertThat(failure(executor.submit(() -> {
                    throw new IOException("read");
                })))
                .hasMessage("read");
        pool.close();

        assertThat(pools.takeFailures())
                .allMatch(report -> report.taskName().contains("UnownedTest"))
                .extracting(report -> report.cause().getMessage())
                .containsExactlyInAnyOrder("thrown", "unread");
    }

    @Test
    void aTaskIsNotKeptOnceItHasRunOrBeenCancelledOrHandedBack() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        assertForgets(executor::execute);
        assertForgets(task -> executor.schedule(task, 1, HOURS).cancel(false));
        pool.pause();
        assertForgets(task -> {
            executor.execute(task);
            executor.shutdownNow();
        });
    }

    private static void assertForgets(Consumer<Runnable> use) {
        Runnable task = new FutureTask<>(() -> 1);
        WeakReference<Runnable> reference = new WeakReference<>(task);
        use.accept(task);
        task = null;
        untilCollected(reference);
    }

    @Test
    void itEndsWithThePoolWhichHandsItsTasksBack() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        pool.pause();
        FutureTask<Boolean> usersOwn = new FutureTask<>(() -> ran.add("user's future"));
        executor.execute(usersOwn);
        Future<?> submitted = executor.submit(() -> ran.add("submit"));
        Actor<Void> waiter = pools.run(() -> awaitTermination(executor)).awaitWaiting();

        List<Runnable> handedBack = pool.shutdownNow();
        waiter.result();
        assertThat(submitted.isCancelled()).isTrue();
        assertThatThrownBy(() -> executor.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        handedBack.forEach(Runnable::run);
        assertThat(ran).containsExactly("user's future", "submit");
    }

    @Test
    void invokeAllAndInvokeAnyWorkEvenOnTheOnlyWorker() throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(1));
        ScheduledExecutorService executor = pool.unowned();
        List<Callable<Integer>> tasks = List.of(
                () -> {
                    throw new IOException();
                },
                () -> 2);

        List<Future<Integer>> all = result(pool.submit(() -> executor.invokeAll(tasks)));
        assertThat(all).allMatch(Future::isDone);
        assertThat(failure(all.get(0))).isInstanceOf(IOException.class);
        assertThat(result(all.get(1))).isEqualTo(2);
        assertThat(result(pool.submit(() -> executor.invokeAny(tasks)))).isEqualTo(2);
        executor.shutdown();
        awaitTermination(executor);
    }

    @Test
    void timedInvocationsCancelWhatIsLate() throws InterruptedException {
        ScheduledExecutorService executor = pools.create(b -> b.threads(1)).unowned();
        Callable<Object> stuck = Executors.callable(pools.gate());

        assertThat(executor.invokeAll(List.of(stuck, stuck), 2, MILLISECONDS))
                .hasSize(2)
                .allMatch(Future::isCancelled);
        assertThatThrownBy(() -> executor.invokeAny(List.of(stuck, stuck), 2, MILLISECONDS))
                .isInstanceOf(TimeoutException.class);
        executor.shutdown();
        awaitTermination(executor);
    }

    @Test
    void shutdownNowEndsInvocationsThatWait() {
        TaskPool pool = pools.create();
        ScheduledExecutorService executor = pool.unowned();
        List<Callable<Boolean>> tasks = List.of(() -> ran.add("invoked"));
        pool.pause();
        Actor<List<Future<Boolean>>> all =
                pools.call(() -> executor.invokeAll(tasks)).awaitWaiting();
        Actor<List<Future<Boolean>>> timed =
                pools.call(() -> executor.invokeAll(tasks, 1, HOURS)).awaitWaiting();
        Actor<Boolean> any = pools.call(() -> executor.invokeAny(tasks)).awaitWaiting();
        until("all are queued", () -> pool.stats().queued() == 3);

        assertThat(executor.shutdownNow()).hasSize(3);
        assertThat(all.result()).singleElement().matches(Future::isCancelled);
        pool.resume();
        assertThat(timed.result()).singleElement().matches(Future::isCancelled);
        assertThat(any.failure()).isInstanceOf(ExecutionException.class);
        assertThat(ran).isEmpty();
    }
}
