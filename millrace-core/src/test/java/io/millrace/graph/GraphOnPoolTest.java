package io.millrace.graph;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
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
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Graphs with the pool's bound, options, cancellation and shutdown. */
class GraphOnPoolTest {
    private static final ThreadLocal<String> TRACE = new ThreadLocal<>();
    private static final Duration SHORT = Duration.ofMillis(5);

    @RegisterExtension
    final Pools pools = new Pools();

    private final GraphBuilder steps = TaskGraph.builder("graph");
    private final AtomicInteger runs = new AtomicInteger();

    private Node<Object> root(Runnable work) {
        return steps.add("root", Executors.callable(work));
    }

    private Node<Object> after(Node<?> dependency, Runnable work) {
        return steps.add(
                "after", dependency, ignored -> Executors.callable(work).call());
    }

    /** Two roots, each with four dependents, all of which run the same work. */
    private TaskGraph tenNodes(Runnable work) {
        for (Node<Object> root : List.of(root(work), root(work))) {
            IntStream.range(0, 4).forEach(i -> after(root, work));
        }
        return steps.build();
    }

    @Test
    void independentNodesRunAtOnceAndNoWorkerWaitsForADependency() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate gate = pools.gate();
        GraphRun run = tenNodes(gate).run(pool);

        gate.awaitArrivals(2);
        assertThat(pool.stats().queued()).isZero();
        until("only the roots hold a worker", () -> pool.stats().busyThreads() == 2);
        gate.open();
        result(run);
    }

    @ParameterizedTest
    @MethodSource(Config.POLICIES)
    void aFullQueueCannotStrandARunHalfDone(Overflow policy) {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(policy));
        Gate first = pools.gate();
        Node<Object> root = root(first);
        IntStream.range(0, 10).forEach(i -> after(after(root, runs::incrementAndGet), runs::incrementAndGet));
        GraphRun run = steps.build().run(pool);
        first.awaitArrivals(1);
        TaskFuture<?> filler = pool.submit(() -> {});
        first.open();

        result(run);
        result(filler);
        assertThat(runs).hasValue(20);
    }

    @Test
    void aRunIsAdmittedOnceUnderThePoolsPolicy() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1).whenFull(Overflow.reject()));
        TaskGraph graph = tenNodes(runs::incrementAndGet);
        Gate gate = pools.occupy(pool, 1);
        GraphRun evicted = graph.run(pool);
        assertThatThrownBy(() -> graph.run(pool)).isInstanceOf(TaskRejectedException.class);

        pool.reconfigure(b -> b.whenFull(Overflow.discard()));
        assertThat(graph.run(pool).isCancelled()).isTrue();
        pool.reconfigure(b -> b.whenFull(Overflow.discardOldest()));
        GraphRun kept = graph.run(pool);
        assertThat(evicted.isCancelled()).isTrue();
        pool.reconfigure(b -> b.whenFull(Overflow.callerRuns()));
        GraphRun begunHere = graph.run(pool);
        assertThat(runs).hasValue(1);

        gate.open();
        result(kept);
        result(begunHere);
        assertThat(runs).hasValue(20);
    }

    @Test
    void aDrainingPoolFinishesARunAndRefusesANewOne() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGraph graph = tenNodes(runs::incrementAndGet);
        Gate gate = pools.occupy(pool, 1);
        GraphRun run = graph.run(pool);
        pool.shutdown();
        assertThatThrownBy(() -> graph.run(pool)).isInstanceOf(TaskRejectedException.class);
        gate.open();

        result(run);
        assertThat(runs).hasValue(10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStoppedPoolCancelsARun(boolean anotherNodeIsQueued) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        Node<Object> next = after(root(gate), runs::incrementAndGet);
        if (anotherNodeIsQueued) {
            root(runs::incrementAndGet);
        }
        GraphRun run = steps.build().run(pool);
        gate.awaitArrivals(1);

        pool.shutdownNow().forEach(Runnable::run);
        assertThatThrownBy(run::join).isInstanceOf(CancellationException.class);
        assertThat(run.stateOf(next)).isEqualTo(NodeState.CANCELLED);
        assertThat(runs).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cancellingStartsNoMoreNodesAndInterruptsOnlyIfAsked(boolean interrupt) {
        TaskPool pool = pools.create(b -> b.threads(3));
        Gate bystander = pools.occupy(pool, 1);
        Gate gate = pools.gate();
        GraphRun run = tenNodes(gate).run(pool);
        gate.awaitArrivals(2);

        assertThat(run.cancel(interrupt)).isTrue();
        assertThat(run.isCancelled()).isTrue();
        if (!interrupt) {
            gate.open();
        }
        until("the nodes have returned", () -> pool.stats().busyThreads() == 1);
        assertThat(gate.interrupts()).isEqualTo(interrupt ? 2 : 0);
        assertThat(gate.arrivals()).isEqualTo(2);
        assertThat(bystander.interrupts()).isZero();
    }

    @Test
    void aCancelInterruptsTheNodeAndNotTheForkOnItsStack() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate fork = pools.gate();
        TaskFuture<Boolean> nodeInterrupted = pool.newFuture();
        root(() -> {
            pool.fork(fork).join();
            nodeInterrupted.complete(Thread.interrupted());
        });
        GraphRun run = steps.build().run(pool);
        fork.awaitArrivals(1);

        run.cancel(true);
        fork.open();

        assertThat(result(nodeInterrupted)).isTrue();
        assertThat(fork.interrupts()).isZero();
    }

    @Test
    void cancellingTheFutureStopsTheRunToo() {
        TaskPool pool = pools.create();
        pool.pause();
        tenNodes(runs::incrementAndGet).run(pool).future().cancel(false);
        pool.close();

        assertThat(runs).hasValue(0);
    }

    @Test
    void aRacingCancelInterruptsNoOtherTaskAndMissesNoNode() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Node<Object> last = root(() -> {});
        for (int i = 0; i < 20; i++) {
            last = after(last, () -> {});
        }
        after(last, pools.gate());
        TaskGraph graph = steps.build();
        for (int round = 0; round < 2_000; round++) {
            GraphRun run = graph.run(pool);
            TaskFuture<Boolean> other = pool.submit(() -> {
                Thread.yield();
                return Thread.interrupted();
            });
            LockSupport.parkNanos(round % 2);
            run.cancel(true);
            assertThat(result(other)).isFalse();
        }
        Pools.awaitIdle(pool);
    }

    @Test
    void theViewsPriorityAndNameApplyUnlessANodeHasItsOwn() {
        List<String> seen = new CopyOnWriteArrayList<>();
        TaskPool pool = pools.create(b -> b.listener(new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                seen.add(task.taskName() + " " + task.priority());
            }
        }));
        Node<Object> first = root(() -> {});
        Node<Object> second = after(first, () -> {});
        after(second, () -> {});
        steps.options(first, view -> view.withName("own")).options(second, view -> view.withPriority(Priority.HIGH));

        result(steps.build().run(pool.withName("report").withPriority(Priority.LOW)));
        assertThat(seen).containsExactly("own LOW", "report HIGH", "report LOW");
    }

    @Test
    void underAKeyNodesRunOneAtATime() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate gate = pools.gate();
        GraphRun run = tenNodes(gate).run(pool.withKey("k"));
        gate.awaitArrivals(1);
        stays(() -> assertThat(gate.arrivals()).isOne());

        gate.open();
        result(run);
        assertThat(gate.arrivals()).isEqualTo(10);
    }

    @Test
    void everyNodeHasTheContextOfTheCallToRun() {
        TaskPool pool = pools.create(b -> b.propagate(TRACE));
        List<String> seen = new CopyOnWriteArrayList<>();
        TRACE.set("request");
        result(tenNodes(() -> seen.add(TRACE.get())).run(pool));

        assertThat(seen).hasSize(10).containsOnly("request");
    }

    @Test
    void aNodePastItsRunTimeoutIsInterruptedAndFailsTheRun() {
        TaskPool pool = pools.create();
        Gate slow = pools.gate();
        Node<Object> overdue = after(root(() -> {}), slow);
        after(overdue, runs::incrementAndGet);
        GraphRun run = steps.options(overdue, view -> view.withRunTimeout(SHORT))
                .build()
                .run(pool);

        assertThat(failure(run)).isInstanceOf(TimeoutException.class);
        pool.close();
        // On a slow machine the time can run out before the node's work begins.
        assertThat(slow.interrupts()).isEqualTo(slow.arrivals());
        assertThat(runs).hasValue(0);
    }

    @Test
    void aLimitOnItsFutureStopsTheWholeRun() {
        TaskPool pool = pools.create();
        pool.pause();
        GraphRun run = tenNodes(runs::incrementAndGet).run(pool);
        run.future().orTimeout(1, MILLISECONDS);

        assertThat(failure(run)).isInstanceOf(TimeoutException.class);
        pool.close();
        assertThat(runs).hasValue(0);
    }

    @Test
    void aNodePastItsQueueTimeoutFailsTheRun() {
        TaskPool pool = pools.create();
        after(root(pool::pause), runs::incrementAndGet);
        GraphRun run = steps.build().run(pool.withQueueTimeout(SHORT));

        assertThat(failure(run)).isInstanceOf(TimeoutException.class);
        pool.close();
        assertThat(runs).hasValue(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPropagatorThatThrowsForALaterNodeFailsTheRun(boolean atCapture) {
        RuntimeException thrown = new IllegalStateException();
        Runnable broken = () -> {
            throw thrown;
        };
        TaskPool pool = pools.create(b -> b.propagate(task -> {
            if (runs.get() > 0 && atCapture) {
                broken.run();
            }
            return runs.get() > 0 ? broken : task;
        }));
        after(after(root(runs::incrementAndGet), () -> {}), () -> {});

        Throwable failure = failure(steps.build().run(pool));
        assertThat(atCapture ? failure.getCause() : failure).isSameAs(thrown);
    }

    @Test
    void theOnlyWorkerCanWaitForARun() {
        TaskPool pool = pools.create(b -> b.threads(1));
        TaskGraph graph = tenNodes(runs::incrementAndGet);

        result(pool.submit(() -> graph.run(pool).join()));
        assertThat(runs).hasValue(10);
    }

    @Test
    void aFailureThatNobodyReadsIsReportedOnce() {
        TaskPool pool = pools.create();
        root(() -> {
            throw new IllegalStateException();
        });
        steps.build().run(pool);
        pool.close();

        assertThat(pools.takeFailures())
                .singleElement()
                .extracting(TaskFailure::cause)
                .isInstanceOf(NodeFailedException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailureIsNotLostWhenTheRunIsThenCancelled(boolean read) {
        TaskPool pool = pools.create(b -> b.threads(1));
        Gate gate = pools.gate();
        root(() -> {
            throw new IllegalStateException();
        });
        root(gate);
        GraphRun run = steps.build().run(pool);
        gate.awaitArrivals(1);
        run.cancel(true);
        int seenByCaller = read ? run.failures().size() : 0;
        pool.close();

        assertThat(seenByCaller + pools.takeFailures().size()).isOne();
    }

    @Test
    void neitherThePoolNorTheGraphKeepsAFinishedRun() {
        Node<Object> made = steps.add("made", Object::new);
        TaskGraph graph = steps.build();

        untilCollected(new WeakReference<>(result(graph.run(pools.create())).get(made)));
        assertThat(result(graph.run(pools.create())).get(made)).isNotNull();
    }
}
