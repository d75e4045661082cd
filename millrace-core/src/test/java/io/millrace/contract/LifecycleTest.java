package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolState;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What each step of a shutdown must do itself, where a later step would make up for it and so hide its loss. */
class LifecycleTest extends ContractTest {
    @Test
    void aPoolWithNoThreadTerminatesInShutdown() {
        TaskPool pool = pools.create(b -> b.threads(0, 2));
        pool.shutdown();
        assertThat(pool.state()).isEqualTo(PoolState.TERMINATED);
    }

    @Test
    void aDrainResumesAPausedGroup() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("held", g -> g.limit(1));
        group.pause();
        TaskFuture<String> held = group.submit(() -> "ran");

        pool.shutdown();

        assertThat(result(held)).isEqualTo("ran");
    }

    @Test
    void aStopEndsAPause() {
        TaskPool pool = pools.create();
        pool.pause();
        pool.shutdownNow();
        assertThat(pool.isPaused()).isFalse();
    }

    @Test
    void aStopCancelsAPeriodicTaskWhileItRuns() {
        TaskPool pool = pools.create();
        Gate run = pools.gate();
        Future<?> periodic = pool.scheduleAtFixedRate(run, 0, 1, MILLISECONDS);
        run.awaitArrivals(1);

        assertThat(pool.shutdownAfterRunning()).isEmpty();

        assertThat(periodic.isCancelled()).isTrue();
    }

    @Test
    void aTaskWhoseFutureIsCompletedDuringTheStopIsNotHandedBack() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<?> first = pool.submit(NOTHING);
        TaskFuture<?> second = pool.submit(MUST_NOT_RUN);
        pool.execute(NOTHING);
        first.whenComplete((value, failure) -> second.complete(null));

        assertThat(pool.shutdownNow()).containsExactly(NOTHING, NOTHING);

        assertThat(second).isCompleted();
        assertThat(pool.stats().handedBack()).isEqualTo(2);
    }

    @Test
    void anUnownedExecutorHandsItsTasksBackOldestFirst() {
        TaskPool pool = pools.create();
        pool.pause();
        ExecutorService executor = pool.unowned();
        List<Runnable> tasks =
                range(3).stream().<Runnable>map(i -> new FutureTask<>(() -> i)).toList();
        tasks.forEach(executor::execute);

        assertThat(executor.shutdownNow()).isEqualTo(tasks);
    }

    @Test
    void timersThatAreSetWhileThePoolClosesAreCountedInTheLog() {
        TaskPool pool = pools.create(b -> b.threads(2));
        Gate gate = pools.gate();
        pool.execute(() -> {
            gate.run();
            repeat(2, () -> pool.asContinuation().schedule(MUST_NOT_RUN, FOREVER));
        });
        gate.awaitArrivals(1);
        // Returns at once, since a worker does not wait for its own pool.
        result(pool.submit(pool::close));

        gate.open();

        awaitTermination(pool);
        assertThat(pools.logs()).map(LogRecord::getMessage).anyMatch(line -> line.contains("2 timer(s) set while"));
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void unfinishedWorkSaysWhereInTheUsersCodeEachTaskWas(Config config) {
        TaskPool pool = pools.create(config);
        Gate gate = pools.gate();
        pool.withName("stubborn").execute(gate::runIgnoringInterrupts);
        Thread worker = gate.awaitArrivals(1).threads().get(0);
        untilWaiting(worker);

        assertThat(pool.shutdownWithin(Duration.ZERO).interrupted())
                .singleElement()
                .asString()
                .startsWith("task 'stubborn' on '" + worker.getName() + "' at ")
                .contains(Gate.class.getName());
    }

    @Test
    void unfinishedWorkNamesATaskThatWaitsForItsStage() {
        TaskPool pool = pools.create();
        CompletableFuture<String> stage = new CompletableFuture<>();
        TaskFuture<String> call = pool.withName("remote").submitAsync(() -> stage);
        until("its stage is awaited", () -> stage.getNumberOfDependents() > 0);

        assertThat(pool.shutdownWithin(Duration.ZERO).interrupted()).contains("task 'remote', waiting for its stage");

        until("it is cancelled", call::isCancelled);
    }
}
