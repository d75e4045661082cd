package io.millrace.contract;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static java.util.Collections.nCopies;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The plain {@link ExecutorService} contract. It runs against the JDK's pools too, which checks the tests. */
@ParameterizedClass(name = "{0}")
@MethodSource("subjects")
class ExecutorServiceTest extends ContractTest {
    /** Every subject can run two tasks at once and queue some more. */
    record Subject(String name, Function<Pools, ExecutorService> factory) {
        @Override
        public String toString() {
            return name;
        }
    }

    @Parameter
    Subject subject;

    private ExecutorService executor;

    static List<Subject> subjects() {
        return List.of(
                new Subject("ThreadPoolExecutor", pools -> Executors.newFixedThreadPool(2)),
                new Subject("ScheduledThreadPoolExecutor", pools -> Executors.newScheduledThreadPool(2)),
                new Subject("fixed", pools -> pools.create(b -> b.threads(2))),
                new Subject(
                        "small queue",
                        pools -> pools.create(b -> b.threads(0, 2).queueCapacity(8))),
                new Subject(
                        "unbounded", pools -> pools.create(b -> b.threads(1, 2).unboundedQueue())));
    }

    @BeforeEach
    void start() {
        executor = subject.factory().apply(pools);
    }

    @AfterEach
    void stopJdkPool() {
        if (!(executor instanceof TaskPool)) {
            executor.shutdownNow();
            awaitTermination(executor);
        }
    }

    @Test
    void submitGivesTheResult() throws Exception {
        assertThat(executor.submit(() -> 42).get()).isEqualTo(42);
        assertThat(executor.submit(() -> null).get()).isNull();
        assertThat(executor.submit(NOTHING).get()).isNull();
        assertThat(executor.submit(NOTHING, "given").get()).isEqualTo("given");
        assertThat(executor.submit(Thread::currentThread).get()).isNotSameAs(Thread.currentThread());
    }

    @Test
    void nullsAreRefusedBeforeAnythingRuns() {
        assertThatNullPointerException().isThrownBy(() -> executor.execute(null));
        assertThatNullPointerException().isThrownBy(() -> executor.submit((Runnable) null));
        assertThatNullPointerException().isThrownBy(() -> executor.submit(null, "result"));
        assertThatNullPointerException().isThrownBy(() -> executor.submit((Callable<?>) null));
        assertThatNullPointerException().isThrownBy(() -> executor.invokeAll(null));
        assertThatNullPointerException().isThrownBy(() -> executor.invokeAny(null));
        List<Callable<String>> withNull = Collections.singletonList(null);
        assertThatNullPointerException().isThrownBy(() -> executor.invokeAll(withNull));
        assertThatNullPointerException().isThrownBy(() -> executor.invokeAny(withNull));
    }

    @Test
    void theCauseIsTheVeryObjectThrown() {
        List<Exception> failures = List.of(
                new IOException(),
                new CancellationException(),
                new CompletionException(new IOException()),
                new ExecutionException(new IOException()),
                new TimeoutException(),
                new InterruptedException());
        for (Exception thrown : failures) {
            Future<?> future = executor.submit(failing(thrown));
            assertThatThrownBy(future::get)
                    .isInstanceOf(ExecutionException.class)
                    .cause()
                    .isSameAs(thrown);
            assertThat(failure(future)).isSameAs(thrown);
            assertThat(future.isDone()).isTrue();
            assertThat(future.isCancelled()).isFalse();
        }
    }

    @Test
    void aTimedGetLeavesTheTaskRunning() {
        Gate gate = pools.gate();
        Future<String> future = executor.submit(gate, "done");
        for (long millis : new long[] {Long.MIN_VALUE, -1, 0, 5}) {
            long start = System.nanoTime();
            assertThatThrownBy(() -> future.get(millis, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(millis));
        }
        Actor<String> patient =
                pools.call(() -> future.get(Long.MAX_VALUE, DAYS)).awaitWaiting();
        gate.open();
        assertThat(patient.result()).isEqualTo("done");
    }

    @Test
    void anInterruptedGetThrowsAndClearsTheStatus() {
        Future<?> future = executor.submit(pools.gate());
        Actor<Boolean> waiter = pools.call(() -> {
            assertThatThrownBy(future::get).isInstanceOf(InterruptedException.class);
            return Thread.interrupted();
        });
        waiter.awaitWaiting().thread().interrupt();
        assertThat(waiter.result()).isFalse();
        assertThat(future.isDone()).isFalse();
    }

    @Test
    void aFinishedFutureAnswersAnInterruptedCaller() throws Exception {
        Future<Integer> future = executor.submit(() -> 1);
        future.get();
        Thread.currentThread().interrupt();
        assertThat(future.get()).isEqualTo(1);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void everyWaiterIsWoken() {
        Gate gate = pools.gate();
        Future<String> future = executor.submit(gate, "done");
        List<Actor<String>> waiters = Stream.generate(
                        () -> pools.<String>call(future::get).awaitWaiting())
                .limit(5)
                .toList();
        gate.open();
        assertThat(waiters).extracting(Actor::result).containsOnly("done");
    }

    @Test
    void aTaskCancelledInTheQueueNeverRuns() {
        Gate gate = pools.occupy(executor, 2);
        AtomicBoolean ran = new AtomicBoolean();
        Future<?> future = executor.submit(() -> ran.set(true));
        Actor<?> waiter = pools.call(future::get).awaitWaiting();
        assertThat(future.cancel(false)).isTrue();
        assertThat(waiter.failure()).isInstanceOf(CancellationException.class);
        assertThat(future.isDone()).isTrue();
        assertThat(future.isCancelled()).isTrue();
        gate.open();
        executor.shutdown();
        awaitTermination(executor);
        assertThat(ran).isFalse();
    }

    @Test
    void cancelInterruptsOnlyWhenAsked() {
        Gate spared = pools.gate();
        Gate interrupted = pools.gate();
        Future<?> first = executor.submit(spared);
        Future<?> second = executor.submit(interrupted);
        spared.awaitArrivals(1);
        interrupted.awaitArrivals(1);
        assertThat(first.cancel(false)).isTrue();
        assertThat(second.cancel(true)).isTrue();
        assertThatThrownBy(first::get).isInstanceOf(CancellationException.class);
        until("the interrupt arrives", () -> interrupted.interrupts() == 1);
        assertThat(spared.interrupts()).isZero();
    }

    @Test
    void aFinishedTaskCannotBeCancelled() {
        Future<Integer> future = executor.submit(() -> 1);
        result(future);
        assertThat(future.cancel(true)).isFalse();
        assertThat(future.isCancelled()).isFalse();
        assertThat(result(future)).isEqualTo(1);
    }

    @Test
    void invokeAllGivesFinishedFuturesInOrder() throws Exception {
        IOException thrown = new IOException();
        List<Callable<Integer>> tasks = new ArrayList<>();
        range(100).forEach(i -> tasks.add(() -> i));
        tasks.add(failing(thrown));
        List<Future<Integer>> futures = executor.invokeAll(tasks);
        assertThat(futures).hasSize(101).allMatch(Future::isDone);
        assertThat(futures.subList(0, 100).stream().map(Waits::result)).containsExactlyElementsOf(range(100));
        assertThat(failure(futures.get(100))).isSameAs(thrown);
        assertThat(executor.invokeAll(List.<Callable<Integer>>of())).isEmpty();
    }

    @Test
    void aTimedInvokeAllCancelsWhatIsUnfinished() throws Exception {
        Gate gate = pools.gate();
        List<Future<Object>> futures = executor.invokeAll(nCopies(4, Executors.callable(gate)), 20, MILLISECONDS);
        assertThat(futures).hasSize(4).allMatch(Future::isCancelled);
        executor.shutdown();
        awaitTermination(executor);
        assertThat(gate.interrupts()).isEqualTo(gate.arrivals());
    }

    @Test
    void anInterruptedInvocationCancelsItsTasks() {
        for (boolean all : new boolean[] {true, false}) {
            Gate gate = pools.gate();
            List<Callable<Object>> tasks = nCopies(2, Executors.callable(gate));
            Actor<Object> caller = pools.call(() -> all ? executor.invokeAll(tasks) : executor.invokeAny(tasks));
            gate.awaitArrivals(2);
            caller.thread().interrupt();
            assertThat(caller.failure()).isInstanceOf(InterruptedException.class);
            until("both tasks are interrupted", () -> gate.interrupts() == 2);
        }
    }

    @Test
    void invokeAnyGivesASuccessAndCancelsTheRest() throws Exception {
        Gate slow = pools.gate();
        Callable<Object> winner = () -> {
            slow.awaitArrivals(1);
            return "winner";
        };
        assertThat(executor.invokeAny(List.of(Executors.callable(slow), failing(new IOException()), winner)))
                .isEqualTo("winner");
        until("the loser is interrupted", () -> slow.interrupts() == 1);
        assertThat(executor.invokeAny(List.<Callable<Object>>of(() -> null))).isNull();
    }

    @Test
    void invokeAnyWithoutASuccessThrows() {
        IOException thrown = new IOException();
        assertThatThrownBy(() -> executor.invokeAny(nCopies(3, failing(thrown))))
                .isInstanceOf(ExecutionException.class)
                .cause()
                .isSameAs(thrown);
        assertThatIllegalArgumentException().isThrownBy(() -> executor.invokeAny(List.<Callable<Object>>of()));
        assertThatThrownBy(() -> executor.invokeAny(List.of(Executors.callable(pools.gate())), 10, MILLISECONDS))
                .isInstanceOf(TimeoutException.class);
        executor.shutdown();
        awaitTermination(executor);
    }

    @Test
    void shutdownRunsWhatIsQueuedAndRefusesTheRest() throws Exception {
        Gate gate = pools.occupy(executor, 2);
        Future<String> queued = executor.submit(() -> "ran");
        assertThat(executor.isShutdown()).isFalse();
        executor.shutdown();
        executor.shutdown();
        assertThat(executor.isShutdown()).isTrue();
        assertThat(executor.awaitTermination(5, MILLISECONDS)).isFalse();
        assertThat(executor.isTerminated()).isFalse();
        List<Callable<Object>> tasks = List.of(Executors.callable(MUST_NOT_RUN));
        assertThatThrownBy(() -> executor.execute(MUST_NOT_RUN)).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> executor.submit(MUST_NOT_RUN)).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> executor.invokeAll(tasks)).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> executor.invokeAny(tasks)).isInstanceOf(RejectedExecutionException.class);
        gate.open();
        awaitTermination(executor);
        assertThat(executor.isTerminated()).isTrue();
        assertThat(result(queued)).isEqualTo("ran");
        assertThat(gate.interrupts()).isZero();
    }

    @Test
    void shutdownNowInterruptsAndReturnsWhatIsQueued() {
        Gate gate = pools.occupy(executor, 2);
        repeat(3, () -> executor.execute(MUST_NOT_RUN));
        assertThat(executor.shutdownNow()).hasSize(3);
        awaitTermination(executor);
        assertThat(gate.interrupts()).isEqualTo(2);
        assertThat(executor.shutdownNow()).isEmpty();
    }

    @Test
    void awaitTerminationCanBeInterruptedOrWoken() {
        Actor<Boolean> interrupted =
                pools.call(() -> executor.awaitTermination(1, DAYS)).awaitWaiting();
        Actor<Boolean> woken = pools.call(() -> executor.awaitTermination(Long.MAX_VALUE, DAYS))
                .awaitWaiting();
        interrupted.thread().interrupt();
        assertThat(interrupted.failure()).isInstanceOf(InterruptedException.class);
        executor.shutdown();
        assertThat(woken.result()).isTrue();
    }

    @Test
    void aCompletionServiceAndPlainFuturesRunOnIt() throws Exception {
        ExecutorCompletionService<Integer> service = new ExecutorCompletionService<>(executor);
        service.submit(() -> 7);
        assertThat(service.take().get()).isEqualTo(7);
        Future<Integer> plain = CompletableFuture.supplyAsync(() -> 1, executor).thenApplyAsync(n -> n + 1, executor);
        assertThat(result(plain)).isEqualTo(2);
    }
}
