package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Config;
import io.millrace.testing.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Guarantee 10: each worker starts the tasks of one submitter oldest first. */
class SubmissionOrderTest extends ContractTest {
    private static final int TASKS = 3000;

    private final Map<Thread, List<Integer>> started = new ConcurrentHashMap<>();

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void fromOutside(Config config) {
        TaskPool pool = pools.create(config);
        submitAll(pool);
        assertInOrderOnEachWorker(pool);
    }

    @ParameterizedTest
    @MethodSource(Config.LOSSLESS)
    void fromAWorker(Config config) {
        TaskPool pool = pools.create(config);
        result(pool.submit(() -> submitAll(pool)));
        assertInOrderOnEachWorker(pool);
    }

    @ParameterizedTest
    @EnumSource
    void fromAWorkerOfAnotherPool(Priority priority) {
        TaskPool pool = pools.create(b -> b.threads(3));
        result(pools.create().submit(() -> submitAll(pool.withPriority(priority))));
        assertInOrderOnEachWorker(pool);
    }

    @Test
    void fromAWorkerThatSubmitsInBurstsAndBatches() {
        TaskPool pool = pools.create(b -> b.threads(3));
        result(pool.submit(() -> {
            for (int from = 0; from < TASKS; from += 300) {
                int first = from;
                range(290).forEach(i -> pool.execute(task(first + i)));
                pool.executeAll(
                        range(10).stream().map(i -> task(first + 290 + i)).toList());
                compute(Duration.ofMillis(2));
            }
        }));
        assertInOrderOnEachWorker(pool);
    }

    @Test
    void fromAWorkerThatHasJustRunATreeOfTinyTasks() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 1);
        AtomicInteger left = new AtomicInteger(1 << 18);
        pool.execute(() -> branch(pool, 18, () -> {
            if (left.decrementAndGet() == 0) {
                range(3).forEach(i -> pool.execute(task(i)));
            }
        }));
        until(
                "all have run",
                () -> started.values().stream().mapToInt(List::size).sum() == 3);
        assertThat(started.values()).containsExactly(range(3));
    }

    private static void branch(TaskPool pool, int depth, Runnable leaf) {
        if (depth == 0) {
            leaf.run();
        }
        repeat(depth == 0 ? 0 : 2, () -> pool.execute(() -> branch(pool, depth - 1, leaf)));
    }

    @Test
    void aStopHandsBackAWorkersTasksOldestFirst() {
        TaskPool pool = pools.create(b -> b.threads(2));
        pools.occupy(pool, 1);
        List<Runnable> tasks = range(1000).stream().map(this::task).toList();
        Gate after = pools.gate();
        pool.execute(() -> {
            tasks.forEach(pool::execute);
            after.run();
        });
        after.awaitArrivals(1);
        assertThat(pool.shutdownNow()).isEqualTo(tasks);
    }

    private void submitAll(Submitter submitter) {
        range(TASKS).forEach(i -> submitter.execute(task(i)));
    }

    private Runnable task(int index) {
        return () -> {
            started.computeIfAbsent(Thread.currentThread(), thread -> Collections.synchronizedList(new ArrayList<>()))
                    .add(index);
            compute(Duration.ofNanos(5_000));
        };
    }

    private void assertInOrderOnEachWorker(TaskPool pool) {
        awaitIdle(pool);
        assertThat(started.values().stream().mapToInt(List::size).sum()).isEqualTo(TASKS);
        started.values().forEach(indexes -> assertThat(indexes).isSorted());
    }
}
