package io.millrace.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.PoolObserver;
import io.millrace.Priority;
import io.millrace.Resize;
import io.millrace.Submitter;
import io.millrace.Subscription;
import io.millrace.TaskInfo;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class ObserverTest extends DiagnosisTestBase {
    private final Recorder seen = new Recorder();

    private static final class Recorder implements PoolObserver {
        final Queue<TaskTiming> timings = new ConcurrentLinkedQueue<>();
        final Queue<String> refusals = new ConcurrentLinkedQueue<>();
        final Queue<Resize> resizes = new ConcurrentLinkedQueue<>();
        final AtomicInteger terminations = new AtomicInteger();

        @Override
        public void onTiming(TaskTiming timing) {
            timings.add(timing);
        }

        @Override
        public void onRefused(TaskInfo task, Reason reason) {
            refusals.add(task.taskName() + " " + reason);
        }

        @Override
        public void onResize(Resize resize) {
            resizes.add(resize);
        }

        @Override
        public void onTerminated() {
            terminations.incrementAndGet();
        }

        long estimate(Predicate<TaskTiming> which) {
            return timings.stream().filter(which).mapToLong(TaskTiming::weight).sum();
        }
    }

    @Test
    void atALowRateEveryTaskIsTimedHoweverItWasSubmitted() {
        TaskPool pool = pools.create();
        pool.observe(seen);
        Runnable task = () -> {};
        pool.execute(task);
        assertThat(pool.tryExecute(task)).isTrue();
        pool.executeAll(List.of(task, task));
        pool.submit(task);
        pool.withKey(1).execute(task);
        pool.fork(() -> 1).thenRunAsync(task).join();
        pool.schedule(task, Duration.ZERO);
        Waits.result(pool.schedule(task, Duration.ofMillis(1)));
        Pools.awaitIdle(pool);
        assertThat(seen.timings).hasSize(10).allMatch(timing -> timing.weight() == 1);
        assertThat(seen.timings).filteredOn(TaskTiming::isTimer).hasSize(1);
        assertThat(pool.stats().completed()).isEqualTo(10);
    }

    @Test
    void waitAndRunAreTimedApartEvenIfTheTaskThrows() {
        TaskPool pool = pools.create();
        pool.observe(seen);
        pool.pause();
        long before = System.nanoTime();
        var future = pool.withName("load").withPriority(Priority.LOW).submit(() -> {
            compute(3_000_000);
            throw new IllegalStateException();
        });
        compute(5_000_000);
        pool.resume();
        Waits.failure(future);
        TaskTiming timing = seen.timings.remove();
        assertThat(timing)
                .extracting(TaskTiming::taskName, TaskTiming::priority)
                .containsExactly("load", Priority.LOW);
        assertThat(timing.waitNanos()).isGreaterThanOrEqualTo(5_000_000);
        assertThat(timing.runNanos()).isGreaterThanOrEqualTo(3_000_000);
        assertThat(timing.waitNanos() + timing.runNanos()).isLessThanOrEqualTo(System.nanoTime() - before);
    }

    /** Every fourth task differs, so taking each n-th one for a power of two would see all or none of them. */
    @Test
    void aFloodIsSampledWithoutBiasAndDoesNotThinOutAnotherPriority() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pool.observe(seen);
        Submitter rare = pool.withName("rare");
        Submitter urgent = pool.withPriority(Priority.HIGH);
        int tasks = 1_000_000;
        for (int i = 0; i < tasks; i++) {
            (i % 4 == 0 ? rare : pool).execute(() -> {});
            if (i % 10_000 == 0) {
                urgent.execute(() -> {});
            }
        }
        Pools.awaitIdle(pool);
        assertThat(seen.timings).anyMatch(timing -> timing.weight() > 1);
        assertThat(seen.estimate(timing -> timing.priority() == Priority.NORMAL))
                .isCloseTo(tasks, withinPercentage(20));
        assertThat(seen.estimate(timing -> timing.taskName().equals("rare")))
                .isCloseTo(tasks / 4, withinPercentage(40));
        assertThat(seen.timings)
                .filteredOn(timing -> timing.priority() == Priority.HIGH)
                .hasSize(100);

        Waits.until("every task is timed again", () -> {
            seen.timings.clear();
            Waits.result(pool.submit(() -> {}));
            return seen.estimate(timing -> true) == 1;
        });
    }

    @Test
    void aTimedTaskIsHandedBackAsItself() {
        TaskPool pool = pools.create();
        pool.observe(seen);
        pool.pause();
        Runnable single = () -> {};
        Runnable ofBatch = () -> {};
        pool.execute(single);
        pool.executeAll(List.of(ofBatch));
        assertThat(pool.shutdownNow()).containsExactly(single, ofBatch);
    }

    @Test
    void refusalsResizesAndTerminationAreTold() {
        TaskPool pool = pools.create(b -> b.threads(0, 1).queueCapacity(0));
        pool.observe(seen);
        var gate = pools.occupy(pool, 1);
        assertThat(pool.withName("late").tryExecute(() -> {})).isFalse();
        gate.open();
        pool.close();
        assertThat(seen.refusals).containsExactly("late QUEUE_FULL");
        assertThat(seen.resizes).extracting(Resize::from, Resize::to).containsExactly(tuple(0, 1), tuple(1, 0));
        assertThat(seen.terminations).hasValue(1);
        pool.observe(seen);
        assertThat(seen.terminations).hasValue(2);
    }

    @Test
    void noTaskWaitsForAnObserverOfResizes() {
        TaskPool pool = pools.create();
        var gate = pools.gate();
        pool.observe(new PoolObserver() {
            @Override
            public void onResize(Resize resize) {
                gate.run();
            }
        });
        var first = pool.submit(() -> "first");
        gate.awaitArrivals(1);

        assertThat(Waits.result(first)).isEqualTo("first");
        assertThat(Waits.result(pool.submit(() -> "second"))).isEqualTo("second");
    }

    @Test
    void nothingIsTimedAfterTheSubscriptionEndsNorForALongLivedTask() {
        TaskPool pool = pools.create();
        Subscription subscription = pool.observe(seen);
        Waits.result(pool.asLongLived().submit(() -> {}));
        subscription.close();
        Waits.result(pool.submit(() -> {}));
        assertThat(seen.timings).isEmpty();
    }

    @Test
    void anObserverThatThrowsChangesNoOutcomeAndIsLoggedOnce() {
        TaskPool pool = pools.create();
        pool.observe(new PoolObserver() {
            @Override
            public void onTiming(TaskTiming timing) {
                throw new IllegalStateException("broken");
            }
        });
        for (int i = 0; i < 3; i++) {
            assertThat(Waits.result(pool.submit(() -> 7))).isEqualTo(7);
        }
        assertThat(pools.logs()).hasSize(1);
    }
}
