package io.millrace.features;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.unchecked;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.ContextPropagator;
import io.millrace.ListedTask;
import io.millrace.Overflow;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskFailure;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.GraphRun;
import io.millrace.graph.Node;
import io.millrace.graph.NodeFailedException;
import io.millrace.graph.NodeState;
import io.millrace.graph.TaskGraph;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Submitter#withRetry}, and guarantee 30. */
class RetryTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Retry THRICE = Retry.upTo(3).backoff(Duration.ofMillis(1), Duration.ofMillis(2));
    private static final Retry MUCH_LATER = Retry.upTo(3).backoff(HOUR, HOUR);

    @RegisterExtension
    final Pools pools = new Pools();

    /** Fails so many times, each time with the number of the attempt, and then gives that number. */
    private static final class Flaky implements Callable<Integer> {
        final AtomicInteger calls = new AtomicInteger();
        private final int failures;

        Flaky(int failures) {
            this.failures = failures;
        }

        @Override
        public Integer call() {
            int attempt = calls.incrementAndGet();
            if (attempt <= failures) {
                throw new IllegalStateException("attempt " + attempt);
            }
            return attempt;
        }

        Runnable asRunnable() {
            return this::call;
        }
    }

    /** So that the pool, as it terminates, does not report failures that the test reads afterwards. */
    private static void willBeRead(Future<?>... futures) {
        Stream.of(futures).forEach(future -> ((TaskFuture<?>) future).handle((value, failure) -> true));
    }

    private static void untilBackingOff(TaskPool pool) {
        until("a retry is pending", () -> pool.stats().pendingTimers() == 1);
    }

    @Test
    void aTaskThatIsClosedAfterATimeoutIsReportedAsExpired() {
        TaskPool pool = pools.create();
        pool.withRetry(MUCH_LATER).withRunTimeout(Duration.ofMillis(1)).execute(pools.gate());
        until("it has timed out", () -> pool.stats().expired() == 1);
        awaitIdle(pool);

        pool.close();

        assertThat(pools.takeFailure().kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aTaskIsTriedUntilItSucceedsAndEachAttemptIsCounted(Config config) {
        TaskPool pool = pools.create(config);

        assertThat(result(pool.withRetry(THRICE).submit(new Flaky(2)))).isEqualTo(3);

        awaitIdle(pool);
        assertThat(pool.stats().accepted()).isEqualTo(3);
        assertThat(pool.stats().failed()).isEqualTo(2);
        assertThat(pool.stats().completed()).isEqualTo(1);
    }

    static List<Named<BiConsumer<Submitter, Runnable>>> waysToSubmit() {
        Duration soon = Duration.ofMillis(1);
        return List.of(
                Named.of("execute", Submitter::execute),
                Named.of("tryExecute", Submitter::tryExecute),
                Named.of("executeAll", (view, task) -> view.executeAll(List.of(task))),
                Named.of("submit", (view, task) -> result(view.submit(task))),
                Named.of("submit with a result", (view, task) -> result(view.submit(task, 1))),
                Named.of("fork", (view, task) -> result(view.fork(task))),
                Named.of("key", (view, task) -> view.withKey("k").execute(task)),
                Named.of("long-lived", (view, task) -> view.asLongLived().execute(task)),
                Named.of("timer", (view, task) -> result(view.schedule(task, soon))),
                Named.of("due timer", (view, task) -> result(view.schedule(task, Duration.ZERO))),
                Named.of("keyed timer", (view, task) -> result(view.withKey("k").schedule(task, soon))),
                Named.of("forEach", (view, task) -> result(view.forEach(List.of(task), Runnable::run))),
                Named.of(
                        "submitAsync",
                        (view, task) -> result(view.submitAsync(() -> CompletableFuture.runAsync(task)))),
                Named.of("unowned", (view, task) -> view.unowned().execute(task)),
                Named.of(
                        "invokeAll",
                        (view, task) -> unchecked(() -> view.unowned()
                                .invokeAll(List.of(Executors.callable(task)))
                                .get(0)
                                .get())),
                Named.of(
                        "invokeAny",
                        (view, task) -> unchecked(() -> view.unowned().invokeAny(List.of(Executors.callable(task))))));
    }

    @ParameterizedTest
    @MethodSource("waysToSubmit")
    void everyWayToSubmitIsRetried(BiConsumer<Submitter, Runnable> submit) {
        Flaky flaky = new Flaky(2);

        submit.accept(pools.create().withRetry(THRICE), flaky.asRunnable());

        until("the third attempt", () -> flaky.calls.get() == 3);
    }

    @Test
    void theFutureHasTheLastFailureWithTheEarlierOnesSuppressed() {
        Flaky flaky = new Flaky(9);

        Throwable last = failure(pools.create().withRetry(THRICE).submit(flaky));

        assertThat(last).hasMessage("attempt 3");
        assertThat(last.getSuppressed()).extracting(Throwable::getMessage).containsExactly("attempt 1", "attempt 2");
        assertThat(flaky.calls).hasValue(3);
    }

    @Test
    void oneExceptionMayBeThrownByEveryAttempt() {
        IOException always = new IOException();

        assertThat(failure(pools.create().withRetry(THRICE).submit(() -> {
                    throw always;
                })))
                .isSameAs(always)
                .hasNoSuppressedExceptions();
    }

    @Test
    void onlyTheLastFailureIsReported() {
        TaskPool pool = pools.create();
        pool.withRetry(THRICE).withName("executed").execute(new Flaky(9).asRunnable());
        TaskFailure thrown = pools.takeFailure();
        TaskFuture<?> unread = pool.withRetry(THRICE).withName("unread").submit(new Flaky(9));
        until("it has failed", unread::isDone);
        pool.close();

        assertThat(List.of(thrown, pools.takeFailure()))
                .extracting(each ->
                        each.taskName() + " " + each.kind() + " " + each.cause().getMessage())
                .containsExactly("executed THROWN attempt 3", "unread UNREAD attempt 3");
    }

    @Test
    void theConditionChoosesWhatIsRetried() {
        TaskPool pool = pools.create();
        RuntimeException broken = new RuntimeException("broken condition");

        assertThat(failure(pool.withRetry(THRICE.when(e -> e.getMessage().endsWith("1")))
                        .submit(new Flaky(9))))
                .hasMessage("attempt 2");
        assertThat(failure(pool.withRetry(THRICE.when(e -> {
                            throw broken;
                        }))
                        .submit(new Flaky(9))))
                .hasMessage("attempt 1")
                .hasSuppressedException(broken);
        assertThat(List.of(new Error(), new InterruptedException(), new CancellationException()))
                .noneMatch(THRICE.condition());
    }

    @Test
    void badSettingsAreRefusedByName() {
        assertThatIllegalArgumentException().isThrownBy(() -> Retry.upTo(0)).withMessageContaining("attempts is 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> THRICE.backoff(HOUR.negated(), HOUR))
                .withMessageContaining("first backoff");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> THRICE.backoff(HOUR, Duration.ZERO))
                .withMessageContaining("longest backoff");
        assertThatNullPointerException().isThrownBy(() -> THRICE.when(null)).withMessage("condition");
        assertThatNullPointerException()
                .isThrownBy(() -> pools.create().withRetry(null))
                .withMessage("retry");
    }

    @ParameterizedTest
    @CsvSource({"1, 100", "2, 200", "4, 800", "5, 1000", "64, 1000", "2147483647, 1000"})
    void theBackOffDoublesUpToItsLimitWithJitter(int failures, long millis) {
        Retry retry = Retry.upTo(2).backoff(Duration.ofMillis(100), Duration.ofSeconds(1));
        Duration most = Duration.ofMillis(millis);

        assertThat(Stream.generate(() -> retry.delayAfter(failures)).limit(200).distinct())
                .hasSizeGreaterThan(100)
                .allSatisfy(delay -> assertThat(delay).isBetween(most.dividedBy(2), most));
    }

    @Test
    void betweenAttemptsATaskHoldsItsKeyAndNoThread() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Queue<String> ran = new ConcurrentLinkedQueue<>();
        Gate start = pools.occupy(pool, 1);
        TaskFuture<?> retried = pool.withKey("k").withRetry(MUCH_LATER).submit(new Flaky(9));
        pool.withKey("k").execute(() -> ran.add("follower"));
        start.open();
        untilBackingOff(pool);

        result(pool.submit(() -> ran.add("other")));
        assertThat(ran).containsExactly("other");
        assertThat(pool.listTasks(10))
                .filteredOn(task -> task.state() == ListedTask.State.SCHEDULED)
                .singleElement()
                .satisfies(task -> {
                    assertThat(task.dueIn()).isGreaterThan(Duration.ofMinutes(29));
                    assertThat(pool.cancelTask(task.id())).isTrue();
                });

        assertThat(retried).isCancelled();
        until("the key is free", () -> ran.contains("follower"));
        assertThat(pool.stats().pendingTimers()).isZero();
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void aKeysOrderHoldsAcrossRetries(Config config) {
        Submitter keyed = pools.create(config).withKey("k");
        List<Integer> order = new ArrayList<>();
        List<Integer> expected = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            int number = i;
            Flaky flaky = new Flaky(i % 8 == 0 ? 2 : 0);
            expected.addAll(Collections.nCopies(flaky.failures + 1, number));
            (flaky.failures > 0 ? keyed.withRetry(THRICE) : keyed).execute(() -> {
                order.add(number);
                flaky.call();
            });
        }

        assertThat(result(keyed.submit(() -> List.copyOf(order)))).isEqualTo(expected);
    }

    @Test
    void aKeyThatBacksOffLeavesRoomForOthers() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(4).whenFull(Overflow.reject()));
        TaskFuture<?> retried = pool.withKey("k").withRetry(MUCH_LATER).submit(new Flaky(9));
        untilBackingOff(pool);
        for (int i = 0; i < 4; i++) {
            pool.withKey("k").execute(() -> {});
        }
        awaitIdleWorkers(pool);
        pool.pause();

        assertThat(IntStream.range(0, 4)).allMatch(i -> pool.tryExecute(() -> {}));

        pool.resume();
        retried.cancel(false);
    }

    private static void awaitIdleWorkers(TaskPool pool) {
        until("no worker is busy", () -> pool.stats().busyThreads() == 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTaskThatIsCancelledWhileItRunsIsNotRetried(boolean interrupt) {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        Flaky flaky = new Flaky(9);
        TaskFuture<?> future = pool.withRetry(THRICE).submit(() -> {
            if (flaky.calls.get() == 1) {
                gate.runIgnoringInterrupts();
            }
            return flaky.call();
        });
        gate.awaitArrivals(1);

        assertThat(future.cancel(interrupt)).isTrue();
        until("the interrupt", () -> gate.interrupts() == (interrupt ? 1 : 0));
        gate.open();

        awaitIdle(pool);
        assertThat(flaky.calls).hasValue(2);
        assertThat(pool.stats().accepted()).isEqualTo(2);
        assertThat(pool.stats().cancelled()).isEqualTo(1);
    }

    @Test
    void aFutureThatIsCompletedByACallerGetsNoMoreAttempts() {
        TaskPool pool = pools.create();
        TaskFuture<Integer> future = pool.withRetry(MUCH_LATER).submit(new Flaky(9));
        untilBackingOff(pool);

        assertThat(future.complete(7)).isTrue();

        assertThat(pool.stats().pendingTimers()).isZero();
    }

    @Test
    void anAttemptThatTimesOutIsRetriedOnlyOnceItHasReturned() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        TaskFuture<?> future = pool.withRetry(THRICE)
                .withRunTimeout(Duration.ofMillis(20))
                .submit(() -> {
                    gate.runIgnoringInterrupts();
                    pools.gate().run();
                });
        until("the timeout", () -> gate.interrupts() == 1);
        stays(() -> assertThat(pool.stats().accepted()).isEqualTo(1));
        gate.open();

        Throwable last = failure(future);
        assertThat(last).isInstanceOf(TimeoutException.class);
        assertThat(last.getSuppressed()).hasSize(2);
    }

    @Test
    void aTaskThatThePoolHadNoTimeOrRoomForIsNotRetried() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.discardOldest()));
        pools.occupy(pool, 1);
        Flaky flaky = new Flaky(0);

        assertThat(failure(pool.withRetry(MUCH_LATER)
                        .withQueueTimeout(Duration.ofMillis(1))
                        .submit(flaky)))
                .isInstanceOf(TimeoutException.class);
        TaskFuture<?> evicted = pool.withRetry(MUCH_LATER).submit(flaky);
        pool.execute(() -> {});

        assertThat(evicted).isCancelled();
        assertThat(pool.stats().pendingTimers()).isZero();
    }

    @Test
    void aStageRunsOnceOnAViewWithARetry() {
        TaskPool pool = pools.create();
        Gate gate = pools.gate();
        Submitter view = pool.withRetry(THRICE).withRunTimeout(Duration.ofMillis(20));

        assertThat(failure(pool.submit(() -> {}).thenRunAsync(gate, view))).isInstanceOf(TimeoutException.class);

        awaitIdle(pool);
        assertThat(pool.stats().accepted()).isEqualTo(2);
    }

    @Test
    void everyAttemptHasTheSubmittersContext() {
        ThreadLocal<String> trace = new ThreadLocal<>();
        TaskPool pool = pools.create(b -> b.propagate(ContextPropagator.of(trace::get, trace::set)));
        List<String> seen = new ArrayList<>();
        Flaky flaky = new Flaky(2);
        trace.set("order 7");

        result(pool.withRetry(THRICE).submit(() -> {
            seen.add(trace.get());
            return flaky.call();
        }));

        assertThat(seen).containsExactly("order 7", "order 7", "order 7");
    }

    @Test
    void anOutageDoesNotMultiplyTheLoad() {
        TaskPool pool = pools.create();
        Retry retry = Retry.upTo(5).backoff(HOUR, HOUR);
        Flaky down = new Flaky(Integer.MAX_VALUE);
        long began = System.nanoTime();
        List<TaskFuture<Integer>> futures = Stream.generate(
                        () -> pool.withRetry(retry).submit(down))
                .limit(2_000)
                .toList();
        awaitIdle(pool);
        long seconds = 1 + Duration.ofNanos(System.nanoTime() - began).toSeconds();

        assertThat(pool.stats().pendingTimers()).isBetween(101L, 100 + 2_000 / 5 + 10 * seconds);
        assertThat(pools.logs())
                .filteredOn(line -> line.getMessage().contains("retry budget"))
                .hasSize(1);

        long pending = pool.stats().pendingTimers();
        futures = Stream.concat(
                        futures.stream(),
                        Stream.generate(() ->
                                        pool.withRetry(retry.withoutBudget()).submit(down))
                                .limit(500))
                .toList();
        awaitIdle(pool);
        assertThat(pool.stats().pendingTimers()).isEqualTo(pending + 500);
        futures.forEach(RetryTest::willBeRead);
        futures.forEach(future -> future.cancel(false));
    }

    @Test
    void tasksThatTheBudgetRefusesOutlastAShortOutage() {
        Retry retry = Retry.upTo(10_000).backoff(Duration.ofMillis(50), Duration.ofMillis(50));
        Submitter retried = pools.create().withRetry(retry);
        CountDownLatch allHaveFailed = new CountDownLatch(500);
        List<TaskFuture<Boolean>> futures = IntStream.range(0, 500)
                .mapToObj(task -> {
                    AtomicBoolean first = new AtomicBoolean(true);
                    return retried.submit(() -> {
                        boolean down = allHaveFailed.getCount() > 0;
                        if (first.getAndSet(false)) {
                            allHaveFailed.countDown();
                        }
                        if (down) {
                            throw new IllegalStateException("down");
                        }
                        return true;
                    });
                })
                .toList();

        assertThat(futures).allSatisfy(future -> assertThat(result(future)).isTrue());
    }

    @Test
    void inALongOutageTheyEndWithTheirOwnFailureAndMakeNoMoreCalls() {
        Retry retry = Retry.upTo(5).backoff(Duration.ofMillis(1), Duration.ofMillis(1));
        Submitter retried = pools.create().withRetry(retry);
        Flaky down = new Flaky(Integer.MAX_VALUE);

        List<TaskFuture<Integer>> futures =
                Stream.generate(() -> retried.submit(down)).limit(2_000).toList();

        assertThat(futures).allSatisfy(future -> assertThat(failure(future)).hasMessageStartingWith("attempt"));
        assertThat(down.calls).hasValueBetween(2_100, 4_000);
    }

    @Test
    void aLoneTaskGetsAllItsAttemptsWhateverTheBudget() {
        Retry retry = Retry.upTo(301).backoff(Duration.ZERO, Duration.ZERO);

        assertThat(result(pools.create().withRetry(retry).submit(new Flaky(300))))
                .isEqualTo(301);
    }

    @Test
    void eachRunOfAPeriodicTaskHasItsOwnAttempts() {
        AtomicInteger calls = new AtomicInteger();
        ScheduledFuture<?> schedule = pools.create()
                .withRetry(THRICE)
                .withKey("k")
                .scheduleAtFixedRate(
                        () -> {
                            int call = calls.incrementAndGet();
                            if (call != 3 && call != 6) {
                                throw new IllegalStateException("call " + call);
                            }
                        },
                        Duration.ZERO,
                        Duration.ofMillis(1));

        assertThat(failure(schedule)).hasMessage("call 9");
        assertThat(pools.takeFailure().endedSchedule()).isTrue();
    }

    @Test
    void cancellingATimerEndsItsRetries() {
        TaskPool pool = pools.create();
        Submitter view = pool.withRetry(MUCH_LATER);
        Flaky once = new Flaky(9);
        ScheduledFuture<?> timer = view.schedule(once, Duration.ZERO);
        untilBackingOff(pool);
        assertThat(timer.isDone()).isFalse();
        assertThat(timer.cancel(false)).isTrue();
        assertThat(timer.isCancelled()).isTrue();

        ScheduledFuture<?> periodic = view.scheduleAtFixedRate(new Flaky(9).asRunnable(), Duration.ZERO, HOUR);
        until("the run has failed", () -> pool.stats().failed() == 2);
        awaitIdle(pool);
        periodic.cancel(false);

        assertThat(pool.stats().pendingTimers()).isZero();
        assertThat(pools.takeFailure().cause()).hasMessage("attempt 1");
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void forEachRepeatsOnlyTheIndexesThatFailed(Config config) {
        AtomicIntegerArray calls = new AtomicIntegerArray(300);

        result(pools.create(config).withRetry(THRICE).forEach(-100, 200, index -> {
            if (calls.incrementAndGet(index + 100) <= (index % 10 == 0 ? 2 : 0)) {
                throw new IllegalStateException();
            }
        }));

        assertThat(IntStream.range(0, 300)).allMatch(i -> calls.get(i) == (i % 10 == 0 ? 3 : 1));
    }

    @Test
    void forEachFailsOnceAnIndexHasUsedItsAttemptsAndDoesNotMultiplyAnOutage() {
        Flaky down = new Flaky(Integer.MAX_VALUE);

        assertThat(failure(pools.create().withRetry(THRICE).forEach(0, 10_000, index -> down.call())))
                .isInstanceOf(IllegalStateException.class);

        assertThat(down.calls.get()).isBetween(3, 10_000);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void eachNodeOfAGraphHasItsOwnAttempts(Config config) {
        GraphBuilder steps = TaskGraph.builder("g");
        Node<Integer> a = steps.add("a", new Flaky(2));
        Node<Integer> b = steps.add("b", new Flaky(1));
        Node<Integer> sum = steps.add("sum", a, b, Integer::sum);
        Node<Integer> hopeless = steps.add("hopeless", new Flaky(9));
        Node<Integer> after = steps.add("after", hopeless, x -> x);

        GraphRun run = steps.build().run(pools.create(config).withRetry(THRICE));

        assertThat(failure(run)).isInstanceOf(NodeFailedException.class).cause().hasMessage("attempt 3");
        assertThat(List.of(run.stateOf(sum), run.stateOf(after)))
                .containsExactly(NodeState.SUCCEEDED, NodeState.CANCELLED);
    }

    @Test
    void aGraphEndsWhenANodeHasTimedOutInEveryAttempt() {
        Gate gate = pools.gate();
        GraphBuilder steps = TaskGraph.builder("g");
        steps.add("slow", () -> {
            gate.run();
            return 1;
        });

        Throwable last =
                failure(steps.build().run(pools.create().withRetry(THRICE).withRunTimeout(Duration.ofMillis(5))));

        assertThat(last).isInstanceOf(TimeoutException.class);
        assertThat(last.getSuppressed()).hasSize(2);
    }

    @Test
    void theOnlyWorkerCanWaitForARetriedTaskOrForOneBehindItsKey() {
        TaskPool pool = pools.create(b -> b.threads(1));

        assertThat(result(pool.submit(
                        () -> pool.withRetry(THRICE).submit(new Flaky(2)).get())))
                .isEqualTo(3);
        assertThat(result(pool.submit(() -> {
                    Flaky flaky = new Flaky(2);
                    pool.withKey("k").withRetry(THRICE).execute(flaky.asRunnable());
                    return pool.withKey("k").submit(flaky.calls::get).get();
                })))
                .isEqualTo(3);
    }

    @Test
    void aLaterAttemptCannotWaitForItsOwnKeyEither() {
        TaskPool pool = pools.create();
        Flaky flaky = new Flaky(1);

        TaskFuture<?> future = pool.withKey("k")
                .withRetry(Retry.upTo(2).backoff(Duration.ZERO, Duration.ZERO))
                .submit(() -> {
                    flaky.call();
                    return pool.withKey("k").submit(() -> 1).get();
                });

        assertThat(failure(future)).hasMessageContaining("its own key");
    }

    @Test
    void shutdownLetsRetriesGoOn() throws InterruptedException {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<Integer> future = pool.withRetry(THRICE).submit(new Flaky(2));

        pool.shutdown();

        assertThat(pool.awaitTermination(30, SECONDS)).isTrue();
        assertThat(future).isCompletedWithValue(3);
    }

    static List<Named<BiConsumer<TaskPool, ScheduledExecutorService>>> waysToClose() {
        return List.of(
                Named.of("close", (pool, lent) -> pool.close()),
                Named.of(
                        "shutdownWithin",
                        (pool, lent) -> assertThat(pool.shutdownWithin(HOUR)).isEmpty()),
                Named.of("unowned close", (pool, lent) -> unchecked(((AutoCloseable) lent)::close)));
    }

    @ParameterizedTest
    @MethodSource("waysToClose")
    void closingEndsRetriesWithTheirLastFailure(BiConsumer<TaskPool, ScheduledExecutorService> close) {
        TaskPool pool = pools.create(b -> b.threads(2));
        ScheduledExecutorService lent = pool.withKey("k").withRetry(MUCH_LATER).unowned();
        Future<?> backingOff = lent.submit(new Flaky(9));
        Future<?> behind = lent.submit(new Flaky(9));
        willBeRead(backingOff, behind);
        untilBackingOff(pool);

        close.accept(pool, lent);

        assertThat(List.of(backingOff, behind)).allSatisfy(future -> {
            assertThat(future).isDone();
            assertThatThrownBy(future::get)
                    .isInstanceOf(ExecutionException.class)
                    .hasRootCauseMessage("attempt 1");
        });
    }

    @Test
    void aStopEndsTheRetriesOfATaskWhoseSubmissionHasNotYetReturned() {
        Gate afterFirstAttempt = pools.gate();
        TaskPool pool = pools.create(b -> b.queueCapacity(0).whenFull(Overflow.handler((task, full) -> {
            task.run();
            afterFirstAttempt.runIgnoringInterrupts();
            return true;
        })));
        pool.pause();
        ScheduledExecutorService lent = pool.withRetry(MUCH_LATER).unowned();
        Actor<Future<?>> submitter = pools.call(() -> lent.submit(new Flaky(9)));
        afterFirstAttempt.awaitArrivals(1);
        untilBackingOff(pool);

        assertThat(lent.shutdownNow()).isEmpty();
        afterFirstAttempt.open();

        assertThat(submitter.result()).isDone();
        assertThat(failure(submitter.result())).hasMessage("attempt 1");
        assertThat(lent.isTerminated()).isTrue();
        assertThat(pool.stats().pendingTimers()).isZero();
    }

    static List<Named<BiFunction<TaskPool, ScheduledExecutorService, List<Runnable>>>> waysToStop() {
        return List.of(
                Named.of("shutdownNow", (pool, lent) -> pool.shutdownNow()),
                Named.of("shutdownAfterRunning", (pool, lent) -> pool.shutdownAfterRunning()),
                Named.of("unowned shutdownNow", (pool, lent) -> lent.shutdownNow()));
    }

    @ParameterizedTest
    @MethodSource("waysToStop")
    void stoppingHandsBackAnAttemptThatWaitsAndRetriesNoneThatRuns(
            BiFunction<TaskPool, ScheduledExecutorService, List<Runnable>> stop) throws InterruptedException {
        TaskPool pool = pools.create(b -> b.threads(2));
        ScheduledExecutorService lent = pool.withRetry(MUCH_LATER).unowned();
        Flaky flaky = new Flaky(1);
        Future<?> backingOff = lent.submit(flaky);
        untilBackingOff(pool);
        Gate gate = pools.gate();
        Future<?> running = lent.submit(() -> {
            gate.runIgnoringInterrupts();
            throw new IOException("late");
        });
        gate.awaitArrivals(1);
        willBeRead(running);

        List<Runnable> left = stop.apply(pool, lent);
        gate.open();

        assertThat(lent.awaitTermination(30, SECONDS)).isTrue();
        assertThat(backingOff).isCancelled();
        assertThat(failure(running)).hasMessage("late");
        left.forEach(Runnable::run);
        assertThat(flaky.calls).hasValue(2);
    }

    @Test
    void aFutureThatHasEndedDoesNotKeepItsTask() {
        Flaky flaky = new Flaky(1);
        WeakReference<Flaky> reference = new WeakReference<>(flaky);
        TaskFuture<Integer> future = pools.create().withRetry(THRICE).submit(flaky);
        flaky = null;

        result(future);

        untilCollected(reference);
        assertThat(future).isDone();
    }
}
