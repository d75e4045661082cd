package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.NodeFailedException;
import io.millrace.graph.TaskGraph;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Guarantees 1, 2 and 7 for a stage that ends in some other way than by running. */
class StageEndingTest {
    private static final int CHAIN = 20_000;

    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> ran = new CopyOnWriteArrayList<>();

    private static final class BrokenMessage extends RuntimeException {
        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new IllegalStateException("no message");
        }
    }

    private static List<CompletableFuture<?>> chain(CompletableFuture<?> source, Executor executor) {
        List<CompletableFuture<?>> stages = new ArrayList<>();
        CompletableFuture<?> last = source;
        while (stages.size() < CHAIN) {
            last = last.handleAsync((value, failure) -> 1, executor);
            stages.add(last);
        }
        return stages;
    }

    private static long countCancelled(List<CompletableFuture<?>> stages) {
        return stages.stream().filter(CompletableFuture::isCancelled).count();
    }

    @Test
    void aStopCancelsAChainOfAnyLength() {
        TaskPool pool = pools.create();
        pool.pause();
        List<CompletableFuture<?>> stages = chain(pool.submit(() -> 1), pool);

        assertThat(pool.shutdownNow()).hasSize(1);
        assertThat(countCancelled(stages)).isEqualTo(CHAIN);
    }

    @Test
    void aFullPoolDropsAChainOfAnyLength() {
        TaskPool full = pools.create(b -> b.queueCapacity(0).whenFull(Overflow.discard()));
        full.pause();
        TaskFuture<Integer> source = pools.create().newFuture();
        List<CompletableFuture<?>> stages = chain(source, full);
        source.complete(1);

        assertThat(countCancelled(stages)).isEqualTo(CHAIN);
    }

    @Test
    void aCancelledStageGivesItsPlaceBackAndIsNotHandedBack() {
        TaskPool pool = pools.create();
        pool.pause();
        TaskFuture<Integer> source = pool.newFuture();
        CompletableFuture<Void> addedBefore = source.thenRunAsync(() -> ran.add("before"));
        source.complete(1);
        CompletableFuture<Void> addedAfter = source.thenRunAsync(() -> ran.add("after"));
        assertThat(pool.stats().queued()).isEqualTo(2);
        addedBefore.cancel(false);
        addedAfter.cancel(false);

        assertThat(pool.stats().queued()).isZero();
        assertThat(pool.stats().cancelled()).isEqualTo(2);
        assertThat(pool.shutdownNow()).isEmpty();
        assertThat(ran).isEmpty();
    }

    @Test
    void aStageThatReturnsOnItsRunTimeoutStillFails() {
        TaskPool pool = pools.create();
        Submitter limited = pool.withRunTimeout(Duration.ofMillis(1));
        Gate never = pools.gate();
        for (int i = 0; i < 100; i++) {
            TaskFuture<Integer> source = pool.newFuture();
            CompletableFuture<Void> stage = source.thenRunAsync(never, limited);
            source.complete(1);

            assertThat(failure(stage)).isInstanceOf(TimeoutException.class);
        }
    }

    @Test
    void aStageThatWaitsForRoomIsNotRunAheadOfItsKey() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(1));
        Submitter keyed = pool.withKey("key");
        TaskFuture<Integer> source = pools.create().newFuture();
        CompletableFuture<Void> stage = source.thenRunAsync(() -> ran.add("stage"), keyed);
        TaskFuture<Integer> own = pool.newFuture();
        CompletableFuture<Void> both = own.runAfterBoth(stage, () -> {});
        own.complete(1);
        TaskFuture<Void> waiter = pool.submit(both::join);
        until("the worker waits", () -> pool.stats().blockedThreads() == 1);
        keyed.execute(() -> ran.add("earlier"));
        Actor<Boolean> completer = pools.call(() -> source.complete(1)).awaitWaiting();

        Waits.stays(() -> assertThat(ran).isEmpty());
        pool.reconfigure(b -> b.queueCapacity(2));
        completer.result();
        result(waiter);
        result(keyed.submit(() -> ran.add("later")));
        assertThat(ran).containsExactly("earlier", "stage", "later");
    }

    @Test
    void aStageWithNoKeyThatWaitsForRoomIsRunByTheOnlyWorkerThatWaitsForIt() {
        TaskPool pool = pools.create(b -> b.threads(1).queueCapacity(0).whenFull(Overflow.block()));
        TaskFuture<Integer> source = pools.create().newFuture();
        CompletableFuture<Void> stage = source.thenRunAsync(() -> ran.add("stage"), pool);
        TaskFuture<Integer> own = pool.newFuture();
        CompletableFuture<Void> both = own.runAfterBoth(stage, () -> {});
        own.complete(1);
        TaskFuture<Void> waiter = pool.submit(both::join);
        pools.call(() -> source.complete(1)).result();

        result(waiter);
        assertThat(ran).containsExactly("stage");
    }

    @Test
    void aFailureWithABrokenMessageStillEndsItsStagesAndFreesItsKey() {
        TaskPool pool = pools.create();
        Submitter keyed = pool.withKey("key");
        BrokenMessage broken = new BrokenMessage();
        pool.pause();
        CompletableFuture<Boolean> sawIt = keyed.submit(() -> {
                    throw broken;
                })
                .thenRun(() -> {})
                .handle((value, failure) -> failure.getCause() == broken);
        TaskFuture<String> next = keyed.submit(() -> "ran");
        pool.resume();

        assertThat(result(sawIt)).isTrue();
        assertThat(result(next)).isEqualTo("ran");
    }

    private static void throwBroken() {
        throw new BrokenMessage();
    }

    @Test
    void aStageWhoseFailureCannotBeRecordedStopsNothingElse() {
        TaskPool pool = pools.create();
        Submitter keyed = pool.withKey("key");
        pool.pause();
        TaskFuture<Integer> task = keyed.submit(() -> 1);
        TaskFuture<Integer> cancelled = keyed.submit(() -> 2);
        TaskFuture<Integer> promise = pool.newFuture();
        List<CompletableFuture<String>> siblings = new ArrayList<>();
        for (CompletableFuture<Integer> source : List.of(task, cancelled, promise)) {
            for (int i = 0; i < 2; i++) {
                siblings.add(source.handle((value, failure) -> "ran"));
                CompletableFuture<?> unused = source.handle((value, failure) -> {
                    throw new BrokenMessage();
                });
            }
        }
        TaskFuture<String> next = keyed.submit(() -> "ran");
        assertThat(cancelled.cancel(false)).isTrue();
        assertThat(promise.complete(3)).isTrue();
        pool.resume();

        assertThat(result(next)).isEqualTo("ran");
        assertThat(siblings).allMatch(CompletableFuture::isDone);
        Pools.awaitIdle(pool);
        assertThat(pool.stats().completed()).isEqualTo(2);
        assertThat(pool.stats().cancelled()).isOne();
        // Newer JDKs record such a failure themselves. Either way it is not silent.
        pool.close();
        assertThat(pools.logs().size() + pools.takeFailures().size()).isEqualTo(6);
    }

    @Test
    void anAsyncStageWhoseFailureCannotBeRecordedStillFails() {
        TaskFuture<Integer> source = pools.create().newFuture();
        CompletableFuture<Void> stage = source.thenRunAsync(StageEndingTest::throwBroken);
        CompletableFuture<Boolean> failed = stage.handle((value, failure) -> failure != null);
        source.complete(1);

        assertThat(result(failed)).isTrue();
    }

    @Test
    void aStopEndsTheWholeOfAStageEvenAfterAnotherWholeThrows() {
        TaskPool pool = pools.create();
        pool.pause();
        CompletableFuture<Integer> broken = new CompletableFuture<>();
        CompletableFuture<?> unused = broken.handle((value, failure) -> {
            throw new BrokenMessage();
        });
        pool.asPartOf(broken).execute(() -> {});
        CompletableFuture<Integer> whole = new CompletableFuture<>();
        TaskFuture<Integer> source = pool.newFuture();
        CompletableFuture<Void> stage = source.thenRunAsync(() -> {}, pool.asPartOf(whole));
        source.complete(1);

        assertThat(pool.shutdownNow()).hasSize(2);
        assertThat(List.of(broken, whole, stage)).allMatch(CompletableFuture::isCancelled);
    }

    @Test
    void aNodesFailureWithABrokenMessageStillEndsTheRunsStages() {
        TaskPool pool = pools.create();
        GraphBuilder graph = TaskGraph.builder("graph");
        graph.add("node", () -> {
            throw new BrokenMessage();
        });
        pool.pause();
        CompletableFuture<Void> stage = graph.build().run(pool).future().thenRun(() -> {});
        pool.resume();

        assertThat(failure(stage)).isInstanceOf(NodeFailedException.class).hasMessageContaining("BrokenMessage");
    }

    @Test
    void aHandedBackCompleteAsyncStillDoesItsWorkUnlessItsFutureHadEnded() {
        TaskPool pool = pools.create();
        pool.pause();
        CompletableFuture<Boolean> open = pool.<Boolean>newFuture().completeAsync(() -> ran.add("open"));
        pool.<Boolean>newFuture().completeAsync(() -> ran.add("cancelled")).cancel(false);
        pool.shutdownNow().forEach(Runnable::run);

        assertThat(open).isCancelled();
        assertThat(ran).containsExactly("open");
    }

    @Test
    void completeAsyncThroughAnotherExecutorIsRefusedRatherThanDropped() {
        TaskPool pool = pools.create(b -> b.queueCapacity(0).whenFull(Overflow.discard()));
        pool.pause();
        TaskFuture<Integer> future = pool.newFuture();

        assertThatThrownBy(() -> future.completeAsync(() -> 1, pool.unowned()).isDone())
                .isInstanceOf(TaskRejectedException.class);
    }
}
