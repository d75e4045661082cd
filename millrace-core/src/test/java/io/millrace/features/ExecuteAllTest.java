package io.millrace.features;

import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.BatchRejectedException;
import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Actor;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@link Submitter#executeAll}. */
class ExecuteAllTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<Integer> ran = Collections.synchronizedList(new ArrayList<>());

    private List<Runnable> batch(int size) {
        return IntStream.range(0, size)
                .<Runnable>mapToObj(i -> () -> ran.add(i))
                .toList();
    }

    private TaskPool withRoomForThree(Overflow policy) {
        return pools.create(b -> b.threads(1).queueCapacity(3).whenFull(policy));
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void everyTaskRunsOnceFromOutsideOrFromAWorker(Config config) {
        TaskPool pool = pools.create(config);
        pool.executeAll(batch(2_500));
        pool.execute(() -> pool.executeAll(batch(2_500)));

        Pools.awaitIdle(pool);
        assertThat(ran.stream().sorted().toList())
                .isEqualTo(IntStream.range(0, 5_000).mapToObj(i -> i / 2).toList());
        assertThat(pool.stats().completed()).isEqualTo(5_001);
    }

    @Test
    void oneThreadRunsABatchInOrderThoughItMustWaitForRoom() {
        TaskPool pool = withRoomForThree(Overflow.block());
        pool.executeAll(batch(500));

        Pools.awaitIdle(pool);
        assertThat(ran).hasSize(500).isSorted();
    }

    @Test
    void aKeyedBatchRunsInOrder() {
        TaskPool pool = pools.create(b -> b.threads(4));
        pool.withKey("k").executeAll(batch(3_000));

        Pools.awaitIdle(pool);
        assertThat(ran).hasSize(3_000).isSorted();
    }

    @Test
    void aBatchWakesAsManyWorkersAsItNeeds() {
        TaskPool pool = pools.create(b -> b.threads(4));
        Gate gate = pools.gate();
        pool.executeAll(Collections.nCopies(4, gate));

        assertThat(gate.awaitArrivals(4).threads()).doesNotHaveDuplicates();
    }

    @Test
    void aRefusalSaysExactlyWhichTasksWereAccepted() {
        TaskPool pool = pools.create(b -> b.threads(0, 2).queueCapacity(3).whenFull(Overflow.reject()));
        Gate gate = pools.gate();
        List<Runnable> tasks = batch(8).stream()
                .<Runnable>map(task -> () -> {
                    gate.run();
                    task.run();
                })
                .toList();

        BatchRejectedException refusal = refusalOf(pool, tasks);
        assertThat(refusal.acceptedCount()).isEqualTo(5);
        assertThat(refusal.rejected()).isEqualTo(tasks.subList(5, 8));
        assertThat(refusal.reason()).isEqualTo(TaskRejectedException.Reason.QUEUE_FULL);
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
        assertThat(pool.stats().rejected()).isEqualTo(3);
    }

    @Test
    void aWaitThatTimesOutSaysWhichWereAccepted() {
        TaskPool pool = withRoomForThree(Overflow.block(Duration.ofMillis(2)));
        pool.pause();

        BatchRejectedException refusal = refusalOf(pool, batch(5));
        assertThat(refusal.acceptedCount()).isEqualTo(3);
        assertThat(refusal.reason()).isEqualTo(TaskRejectedException.Reason.TIMED_OUT);
    }

    @Test
    void shutdownRefusesTheRestOfABatchThatWaits() {
        TaskPool pool = withRoomForThree(Overflow.block());
        Gate gate = pools.occupy(pool, 1);
        Actor<BatchRejectedException> submitter =
                pools.call(() -> refusalOf(pool, batch(5))).awaitWaiting();
        until("three wait", () -> pool.stats().queued() == 3);
        pool.shutdown();

        assertThat(submitter.result().acceptedCount()).isEqualTo(3);
        assertThat(submitter.result().reason()).isEqualTo(TaskRejectedException.Reason.SHUT_DOWN);
        assertThat(refusalOf(pool, batch(2)).acceptedCount()).isZero();
        gate.open();
        pool.close();
        assertThat(ran).containsExactly(0, 1, 2);
    }

    @Test
    void whatDoesNotFitFollowsThePolicy() {
        assertThat(runFiveWithRoomForThree(Overflow.discard())).containsExactly(0, 1, 2);
        assertThat(runFiveWithRoomForThree(Overflow.discardOldest())).containsExactly(2, 3, 4);
        assertThat(runFiveWithRoomForThree(Overflow.callerRuns())).containsExactly(3, 4, 0, 1, 2);
    }

    private List<Integer> runFiveWithRoomForThree(Overflow policy) {
        ran.clear();
        TaskPool pool = withRoomForThree(policy);
        Gate gate = pools.occupy(pool, 1);
        pool.executeAll(batch(5));
        gate.open();
        Pools.awaitIdle(pool);
        return ran;
    }

    @Test
    void aNullTaskMeansThatNoneIsAccepted() {
        TaskPool pool = pools.create();
        List<Runnable> tasks = new ArrayList<>(batch(3));
        tasks.add(null);

        assertThatNullPointerException().isThrownBy(() -> pool.executeAll(tasks));
        pool.executeAll(List.of());
        Pools.awaitIdle(pool);
        assertThat(pool.stats().accepted()).isZero();
    }

    @Test
    void aTaskThatThrowsDoesNotAffectItsNeighbours() {
        TaskPool pool = pools.create(b -> b.threads(1));
        List<Runnable> tasks = new ArrayList<>(batch(2));
        tasks.add(1, () -> {
            throw new IllegalStateException();
        });
        pool.withName("import").executeAll(tasks);

        assertThat(pools.takeFailure().taskName()).isEqualTo("import");
        Pools.awaitIdle(pool);
        assertThat(ran).containsExactly(0, 1);
    }

    @Test
    void eachTaskHasTheViewsPriorityAndTimeout() {
        TaskPool pool = pools.create();
        pool.pause();
        pool.withPriority(Priority.LOW).withQueueTimeout(Duration.ofMillis(2)).executeAll(batch(3));

        for (int i = 0; i < 3; i++) {
            TaskFailure report = pools.takeFailure();
            assertThat(report.kind()).isEqualTo(TaskFailure.Kind.EXPIRED);
            assertThat(report.priority()).isEqualTo(Priority.LOW);
        }
    }

    @Test
    void aFinishedTaskIsNotKeptWhileItsBatchGoesOn() {
        TaskPool pool = pools.create(b -> b.threads(1));
        Runnable first = new FutureTask<>(() -> 1);
        WeakReference<Runnable> reference = new WeakReference<>(first);
        pool.executeAll(List.of(first, pools.gate(), () -> {}));
        first = null;

        untilCollected(reference);
    }

    private static BatchRejectedException refusalOf(TaskPool pool, List<Runnable> tasks) {
        return catchThrowableOfType(BatchRejectedException.class, () -> pool.executeAll(tasks));
    }
}
