package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.ContextPropagator;
import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link PoolBuilder#propagate}. */
class ContextTest {
    private static final ThreadLocal<String> TRACE = new ThreadLocal<>();

    @RegisterExtension
    final Pools pools = new Pools();

    static List<Named<BiConsumer<TaskPool, Runnable>>> waysToSubmit() {
        Duration soon = Duration.ofMillis(1);
        return List.of(
                Named.of("execute", TaskPool::execute),
                Named.of("tryExecute", TaskPool::tryExecute),
                Named.of("submit", TaskPool::submit),
                Named.of("fork", TaskPool::fork),
                Named.of("executeAll", (pool, task) -> pool.executeAll(List.of(task))),
                Named.of("key", (pool, task) -> pool.withKey("k").execute(task)),
                Named.of("timer", (pool, task) -> pool.schedule(task, soon)),
                Named.of("keyed timer", (pool, task) -> pool.withKey("k").schedule(task, soon)),
                Named.of("forEach", (pool, task) -> pool.forEach(List.of(task), Runnable::run)),
                Named.of("CompletableFuture", (pool, task) -> CompletableFuture.runAsync(task, pool)),
                Named.of("async stage", (pool, task) -> pool.submit(() -> {}).thenRunAsync(task)),
                Named.of("unowned", (pool, task) -> pool.unowned().execute(task)));
    }

    @ParameterizedTest
    @MethodSource("waysToSubmit")
    void contextIsCapturedAtSubmission(BiConsumer<TaskPool, Runnable> submission) {
        TaskPool pool = pools.create(b -> b.propagate(TRACE));
        CompletableFuture<String> seen = new CompletableFuture<>();
        pool.pause();
        TRACE.set("at submission");
        submission.accept(pool, () -> seen.complete(TRACE.get()));
        TRACE.set("later");
        pool.resume();

        assertThat(result(seen)).isEqualTo("at submission");
    }

    @Test
    void eachTaskOfAKeyHasItsOwnSubmittersContext() {
        TaskPool pool = pools.create(b -> b.threads(1).propagate(TRACE));
        pool.pause();
        List<String> traces = Arrays.asList("a", null, "b");
        List<TaskFuture<String>> seen = new ArrayList<>();
        for (String trace : traces) {
            TRACE.set(trace);
            seen.add(pool.withKey("k").submit(TRACE::get));
        }
        pool.resume();

        assertThat(seen).map(Waits::result).isEqualTo(traces);
    }

    @Test
    void everyRunOfAPeriodicTaskStartsFromTheContextCaptured() {
        TaskPool pool = pools.create(b -> b.propagate(TRACE));
        List<String> seen = new CopyOnWriteArrayList<>();
        TRACE.set("captured");
        ScheduledFuture<?> timer = pool.scheduleAtFixedRate(
                () -> {
                    seen.add(TRACE.get());
                    TRACE.set("changed by a run");
                },
                0,
                1,
                MILLISECONDS);
        until("three runs", () -> seen.size() >= 3);
        timer.cancel(false);

        assertThat(seen).containsOnly("captured");
    }

    @Test
    void everyPieceOfALoopHasTheContext() {
        TaskPool pool = pools.create(b -> b.threads(3).propagate(TRACE));
        Gate gate = pools.gate();
        TRACE.set("loop");
        TaskFuture<Void> loop = pool.forEach(0, 1_000, i -> {
            gate.run();
            assertThat(TRACE.get()).isEqualTo("loop");
        });

        gate.awaitArrivals(3).open();
        result(loop);
    }

    @Test
    void callerRunsPutsTheCallersOwnContextBackEvenAfterAFailure() {
        TaskPool pool = pools.create(b ->
                b.threads(1).queueCapacity(0).whenFull(Overflow.callerRuns()).propagate(TRACE));
        pools.occupy(pool, 1);
        TRACE.set("caller");
        TaskFuture<?> future = pool.submit(() -> {
            String seen = TRACE.get();
            TRACE.remove();
            throw new IOException(seen);
        });

        assertThat(failure(future)).hasMessage("caller");
        assertThat(TRACE.get()).isEqualTo("caller");
    }

    @Test
    void aJoinerGetsItsOwnContextBack() {
        TaskPool pool = pools.create(b -> b.threads(1).propagate(TRACE));
        TaskFuture<String> outer = pool.submit(() -> {
            TRACE.set("fork");
            TaskFuture<String> fork = pool.fork(TRACE::get);
            TRACE.set("joiner");
            return fork.join() + " " + TRACE.get();
        });

        assertThat(result(outer)).isEqualTo("fork joiner");
    }

    @Test
    void aWorkerKeepsNoContext() {
        TaskPool pool = pools.create(b -> b.threads(1).propagate(TRACE));
        TRACE.set("held".repeat(2));
        WeakReference<Object> reference = new WeakReference<>(TRACE.get());
        TaskFuture<?> future = pool.submit(() -> {});
        TRACE.remove();

        result(future);
        untilCollected(reference);
        assertThat(future.isDone()).isTrue();
    }

    @Test
    void theFirstPropagatorAddedIsOutermost() {
        List<String> events = new CopyOnWriteArrayList<>();
        Function<String, ContextPropagator> tracing = name -> task -> () -> {
            events.add("enter " + name);
            task.run();
            events.add("leave " + name);
        };
        TaskPool pool = pools.create(b -> b.propagate(tracing.apply("a")).propagate(tracing.apply("b")));
        pool.execute(() -> events.add("task"));

        Pools.awaitIdle(pool);
        assertThat(events).containsExactly("enter a", "enter b", "task", "leave b", "leave a");
    }

    @Test
    void aCaptureThatThrowsFailsTheSubmission() {
        RuntimeException thrown = new IllegalStateException();
        TaskPool pool = pools.create(b -> b.propagate(task -> {
            throw thrown;
        }));

        assertThatThrownBy(() -> pool.execute(() -> {})).isSameAs(thrown);
        assertThatThrownBy(() -> pool.withKey("k").submit(() -> {})).isSameAs(thrown);
        assertThatThrownBy(() -> pool.schedule(() -> {}, Duration.ZERO)).isSameAs(thrown);
        assertThat(pool.stats().accepted()).isZero();
    }

    @Test
    void anInstallThatThrowsFailsTheTaskAndDoesNotJamItsKey() {
        RuntimeException thrown = new IllegalStateException();
        Submitter key = pools.create(b -> b.propagate(task -> () -> {
                    throw thrown;
                }))
                .withKey("k");
        key.execute(() -> {});

        assertThat(failure(key.submit(() -> {}))).isSameAs(thrown);
        assertThat(pools.takeFailure().cause()).isSameAs(thrown);
    }

    @Test
    void aWrapperThatSkipsItsTaskDoesNotLeaveTheFutureOpen() {
        TaskPool pool = pools.create(b -> b.propagate(task -> () -> {}));

        assertThat(failure(pool.submit(() -> "never"))).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void wrappingDoesNotHideWhatKindOfTaskItIs() {
        TaskPool pool = pools.create(
                b -> b.queueCapacity(0).whenFull(Overflow.discard()).propagate(TRACE));
        pool.pause();
        FutureTask<Integer> dropped = new FutureTask<>(() -> 1);
        pool.execute(dropped);

        assertThat(dropped.isCancelled()).isTrue();
        assertThatThrownBy(() -> CompletableFuture.runAsync(() -> {}, pool)).isInstanceOf(TaskRejectedException.class);
    }
}
