package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 4: a waiter sleeps until it is woken, and is woken before any callback runs. */
class WakeUpTest extends ContractTest {
    private static final Executor NEW_THREAD = task -> new Thread(task).start();

    /** A future, and the step that leads to its completion. */
    record Pending(CompletableFuture<?> future, Runnable release) {}

    interface Route {
        Pending open(TaskPool pool, Gate gate);
    }

    enum Callback {
        NONE,
        BEFORE_THE_WAIT,
        DURING_THE_WAIT,
        THROUGH_ALL_OF
    }

    private static Named<Route> route(String name, Route route) {
        return Named.of(name, route);
    }

    private static Named<Route> stage(String name, Function<TaskFuture<Object>, CompletableFuture<?>> derive) {
        return route(name, (pool, gate) -> new Pending(derive.apply(pool.submit(gate, "value")), gate::open));
    }

    private static Named<Route> endedBy(String name, Consumer<CompletableFuture<Object>> end) {
        return route(name, (pool, gate) -> {
            TaskFuture<Object> future = pool.submit(gate, "value");
            return new Pending(future, () -> end.accept(future));
        });
    }

    private static Object fail(Object ignored) {
        throw new IllegalStateException("boom");
    }

    static Stream<Arguments> routes() {
        return Stream.of(
                        stage("a task", task -> task),
                        route(
                                "a task that throws",
                                (pool, gate) -> new Pending(
                                        pool.submit(() -> {
                                            gate.run();
                                            return fail("");
                                        }),
                                        gate::open)),
                        endedBy("cancel", future -> future.cancel(false)),
                        endedBy("complete", future -> future.complete("early")),
                        route("a promise", (pool, gate) -> {
                            TaskFuture<String> promise = pool.newFuture();
                            return new Pending(promise, () -> promise.complete("kept"));
                        }),
                        route("obtrudeValue", (pool, gate) -> {
                            TaskFuture<String> promise = pool.newFuture();
                            return new Pending(promise, () -> promise.obtrudeValue("forced"));
                        }),
                        stage("thenApply", task -> task.thenApply(value -> value)),
                        stage(
                                "a failure passed on",
                                task -> task.thenApply(WakeUpTest::fail).copy()),
                        stage("thenApplyAsync", task -> task.thenApplyAsync(value -> value)),
                        route(
                                "an async stage that is running",
                                (pool, gate) -> new Pending(pool.submit(NOTHING).thenRunAsync(gate), gate::open)),
                        stage("another executor", task -> task.thenApplyAsync(value -> value, NEW_THREAD)),
                        stage("an async stage that is skipped", task -> task.exceptionallyAsync(WakeUpTest::fail)),
                        stage("skipped elsewhere", task -> task.exceptionallyAsync(WakeUpTest::fail, NEW_THREAD)),
                        stage("thenCompose", task -> task.thenCompose(CompletableFuture::completedFuture)),
                        stage("thenComposeAsync", task -> task.thenComposeAsync(CompletableFuture::completedFuture)),
                        stage("a compose of a done task", task -> task.thenComposeAsync(value -> task)),
                        route(
                                "the result of a compose",
                                (pool, gate) -> new Pending(
                                        pool.submit(NOTHING).thenComposeAsync(value -> pool.submit(gate, "inner")),
                                        gate::open)))
                .flatMap(route -> Stream.of(Callback.values()).map(callback -> Arguments.of(route, callback)));
    }

    @ParameterizedTest
    @MethodSource("routes")
    void everyWaiterIsWokenWhileACallbackBlocks(Route route, Callback callback) {
        Pending pending = route.open(pools.create(), pools.gate());
        CompletableFuture<?> future = pending.future();
        Gate slow = pools.gate();
        if (callback == Callback.BEFORE_THE_WAIT) {
            future.whenComplete((value, failure) -> slow.run());
        }
        List<Actor<Throwable>> waiters = List.of(
                pools.call(() -> catchThrowable(future::get)),
                pools.call(() -> catchThrowable(future::join)),
                pools.call(() -> catchThrowable(() -> future.get(1, DAYS))));
        waiters.forEach(Actor::awaitWaiting);
        if (callback == Callback.DURING_THE_WAIT) {
            future.whenComplete((value, failure) -> slow.run());
        } else if (callback == Callback.THROUGH_ALL_OF) {
            CompletableFuture.allOf(future).whenComplete((value, failure) -> slow.run());
        }
        awaitUntimedPark(waiters.get(0).thread());
        awaitUntimedPark(waiters.get(1).thread());

        pools.run(pending.release()::run);

        waiters.forEach(Actor::result);
        assertThat(future).isDone();
        assertThat(slow.threads()).doesNotContainAnyElementsOf(threadsOf(waiters));
    }

    private static List<Thread> threadsOf(List<Actor<Throwable>> actors) {
        return actors.stream().map(Actor::thread).toList();
    }

    /** A thread that polls is never in this state. */
    private static void awaitUntimedPark(Thread thread) {
        until(thread.getName() + " parks with no time limit", () -> thread.getState() == Thread.State.WAITING);
    }

    @Test
    void aSlowCallbackOfTheSourceDoesNotHoldUpTheWaitersOfAnAsyncStage() {
        TaskPool pool = pools.create();
        TaskFuture<String> source = pool.newFuture();
        Gate slow = pools.gate();
        Gate function = pools.gate();
        source.thenRun(slow);
        source.thenRun(slow);
        CompletableFuture<Void> stage = source.thenRunAsync(function);
        Actor<Void> waiter = pools.call(stage::join).awaitWaiting();
        pools.run(() -> source.complete("value"));
        slow.awaitArrivals(1);
        function.awaitArrivals(1);
        awaitUntimedPark(waiter.thread());

        function.open(); // Its thread goes on to the source's other callback before the stage's own.

        waiter.result();
    }

    @Test
    void aWaiterThatHoldsAKeyDoesNotPoll() {
        TaskPool pool = pools.create();
        TaskFuture<String> promise = pool.newFuture();
        CompletableFuture<Thread> waiter = new CompletableFuture<>();
        Future<String> task = pool.withKey("k").submit(() -> {
            waiter.complete(Thread.currentThread());
            return promise.thenApply(String::trim).get();
        });
        awaitUntimedPark(result(waiter));
        promise.complete(" kept ");
        assertThat(result(task)).isEqualTo("kept");
    }

    @Test
    void waitersThatGiveUpLeaveTheOthersListed() {
        TaskFuture<String> promise = pools.create().newFuture();
        List<Actor<String>> waiters = Stream.generate(
                        () -> pools.call(promise::get).awaitWaiting())
                .limit(6)
                .toList();
        for (int leaver : new int[] {0, 5, 2}) {
            waiters.get(leaver).thread().interrupt();
            assertThat(waiters.get(leaver).failure()).isInstanceOf(InterruptedException.class);
        }
        promise.complete("kept");
        for (int stayer : new int[] {1, 3, 4}) {
            assertThat(waiters.get(stayer).result()).isEqualTo("kept");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aForkJoinPoolReplacesAThreadThatWaits(boolean timed) {
        TaskPool pool = pools.create();
        ForkJoinPool forkJoin = new ForkJoinPool(1);
        try {
            TaskFuture<String> promise = pool.newFuture();
            Future<String> waiting = forkJoin.submit(() -> {
                forkJoin.execute(() -> promise.complete("kept"));
                return timed ? promise.get(1, DAYS) : promise.join();
            });
            until("the wait ends", waiting::isDone);
            assertThat(result(waiting)).isEqualTo("kept");
        } finally {
            forkJoin.shutdownNow();
        }
    }

    @Test
    void theWaitGoesAheadIfTheForkJoinPoolHasNoThreadToSpare() {
        TaskFuture<String> promise = pools.create().newFuture();
        ForkJoinPool forkJoin = new ForkJoinPool(
                1, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, false, 1, 1, 1, null, 60, SECONDS);
        try {
            CompletableFuture<Thread> waiter = new CompletableFuture<>();
            Future<String> waiting = forkJoin.submit(() -> {
                waiter.complete(Thread.currentThread());
                return promise.get();
            });
            awaitUntimedPark(result(waiter));
            stays(() -> assertThat(waiting.isDone()).isFalse());
            promise.complete("kept");
            assertThat(result(waiting)).isEqualTo("kept");
        } finally {
            forkJoin.shutdownNow();
        }
    }
}
