package io.millrace.internal.worker;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilWaiting;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.internal.task.Job;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantees 16 and 22 for tiny tasks that a worker has taken from a side lane as a batch, when one of them blocks. */
class SideLaneBatchTest {
    /** More than a deque holds. */
    private static final int TASKS = 600;

    @RegisterExtension
    final Pools pools = new Pools();

    private final Queue<Object> started = new ConcurrentLinkedQueue<>();
    private final Map<Tiny, TaskFuture<?>> futures = new ConcurrentHashMap<>();
    private final CompletableFuture<List<Tiny>> batched = new CompletableFuture<>();
    private final TaskPool pool = pools.create(b -> b.threads(2).aging(Duration.ofDays(1)));

    /** The first that finds its worker with a batch of several gives the rest of that batch to the action. */
    private final class Tiny implements Runnable {
        private final Consumer<List<Tiny>> action;

        Tiny(Consumer<List<Tiny>> action) {
            this.action = action;
        }

        @Override
        public void run() {
            started.add(this);
            if (batched.isDone()) {
                return;
            }
            Worker worker = Worker.current();
            List<Tiny> rest = IntStream.range(0, worker.batch.tasks.size())
                    .mapToObj(i -> (Tiny) ((Job<?>) worker.batch.tasks.peek(i)).work)
                    .toList();
            if (rest.size() >= 5) {
                batched.complete(rest);
                action.accept(rest);
            } else {
                passForTiny(worker);
            }
        }

        /** The worker divides the time by the count of tasks, so a huge count makes the clock irrelevant. */
        private void passForTiny(Worker worker) {
            worker.picker.tiny.willRun(this);
            worker.picker.tiny.endWindow(Integer.MAX_VALUE);
            worker.batch.end(Integer.MAX_VALUE);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBatchStillStartsBeforeOutsideWork(boolean fromAnotherPool) {
        Gate holder = pools.gate();
        Gate other = pools.occupy(pool, 1);
        List<Tiny> rest = blockInABatch(fromAnotherPool, tasks -> holder.run());
        untilWaiting(holder.awaitArrivals(1).threads().get(0));
        pool.execute(() -> started.add("outside"));

        other.open();

        until("all have run", () -> started.size() == TASKS + 1);
        assertThat(started.stream().takeWhile(Tiny.class::isInstance)).containsAll(rest);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void itsHolderRunsTheTaskThatItWaitsForIfNoOtherWorkerWill(boolean fromAnotherPool) {
        pools.occupy(pool, 1);

        blockInABatch(fromAnotherPool, rest -> futures.get(rest.get(2)).join());

        futures.values().forEach(Waits::result);
        assertThat(started).hasSize(TASKS).doesNotHaveDuplicates();
    }

    @Test
    void aWorkerIsStartedForIt() {
        Gate holder = pools.gate();
        pools.occupy(pool, 1);
        List<Tiny> rest = blockInABatch(false, tasks -> holder.run());
        futures.forEach((task, future) -> {
            if (!rest.contains(task)) {
                future.cancel(false);
            }
        });
        assertThat(pool.stats().queued()).isEqualTo(rest.size());

        pool.reconfigure(b -> b.threads(2, 3));

        rest.forEach(task -> result(futures.get(task)));
    }

    @Test
    void aStopHandsItBack() {
        Gate holder = pools.gate();
        pools.occupy(pool, 1);
        List<Tiny> rest = blockInABatch(false, tasks -> holder.run());

        pool.shutdownNow().forEach(Runnable::run);

        assertThat(rest).map(futures::get).allMatch(Future::isCancelled);
        assertThat(started).hasSize(TASKS).doesNotHaveDuplicates();
    }

    /** No outbox lists such a batch, so a stop finds it only by asking each worker. */
    @Test
    void aStopHandsBackABatchFromTheMainLaneToo() {
        Gate holder = pools.gate();
        pools.occupy(pool, 1);
        Gate gate = pools.occupy(pool, 1);
        submitAll(tasks -> holder.run());
        gate.open();
        List<Tiny> rest = result(batched);

        pool.shutdownNow().forEach(Runnable::run);

        assertThat(rest).map(futures::get).allMatch(Future::isCancelled);
        assertThat(started).hasSize(TASKS).doesNotHaveDuplicates();
    }

    private void submitAll(Consumer<List<Tiny>> block) {
        Stream.generate(() -> new Tiny(block)).limit(TASKS).forEach(task -> futures.put(task, pool.submit(task)));
    }

    /** Has a worker submit all the tasks before any starts. */
    private List<Tiny> blockInABatch(boolean fromAnotherPool, Consumer<List<Tiny>> block) {
        Runnable submitAll = () -> submitAll(block);
        if (fromAnotherPool) {
            Gate gate = pools.occupy(pool, 1);
            result(pools.create().submit(submitAll));
            gate.open();
        } else {
            pool.execute(submitAll);
        }
        return result(batched);
    }
}
