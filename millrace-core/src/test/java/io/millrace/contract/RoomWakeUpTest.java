package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Blocking;
import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nobody who waits for room polls, so each way in which room can appear must wake them. */
class RoomWakeUpTest extends ContractTest {
    private TaskPool pool(int threads, int capacity) {
        return pools.create(b -> b.threads(threads).queueCapacity(capacity).whenFull(Overflow.block()));
    }

    private Actor<Void> waiter(Submitter submitter, Runnable task) {
        return pools.run(() -> submitter.execute(task)).awaitWaiting();
    }

    @Test
    void aWaiterSleepsUntilThereIsRoom() {
        TaskPool pool = pool(1, 0);
        pools.occupy(pool, 1);
        @SuppressWarnings("deprecation") // Its successor needs Java 19.
        long id = waiter(pool, NOTHING).thread().getId();
        long parks = ManagementFactory.getThreadMXBean().getThreadInfo(id).getWaitedCount();

        stays(
                Duration.ofMillis(450),
                () -> assertThat(ManagementFactory.getThreadMXBean()
                                .getThreadInfo(id)
                                .getWaitedCount())
                        .isLessThanOrEqualTo(parks + 2));
    }

    @ParameterizedTest
    @CsvSource({
        "NORMAL, 1, false",
        "NORMAL, 2000, false",
        "HIGH, 1, false",
        "LOW, 1, false",
        "NORMAL, 1, true",
        "LOW, 1, true"
    })
    void aTaskThatStarts(Priority priority, int capacity, boolean fromAWorker) {
        TaskPool pool = pool(2, capacity);
        Submitter view = pool.withPriority(priority);
        pools.occupy(pool, 1);
        Gate first = pools.occupy(pool, 1);
        Gate next = pools.gate();
        if (fromAWorker) {
            result(pools.create().submit(() -> fill(view, next)));
        } else {
            fill(view, next);
        }
        Actor<Void> waiter = waiter(view, NOTHING);

        first.open();

        waiter.result();
    }

    @ParameterizedTest
    @ValueSource(strings = {"outside", "worker", "key"})
    void aTaskThatIsCancelled(String where) {
        TaskPool pool = pool(2, 1);
        pools.occupy(pool.withKey("k"), 1);
        pools.occupy(pool, 1);
        Submitter view = where.equals("key") ? pool.withKey("k") : pool;
        TaskFuture<?> queued = where.equals("worker")
                ? result(pools.create().submit(() -> view.submit(MUST_NOT_RUN)))
                : view.submit(MUST_NOT_RUN);
        Actor<Void> waiter = waiter(view, NOTHING);

        queued.cancel(false);

        waiter.result();
    }

    @Test
    void aWorkerThatComesFree() {
        TaskPool pool = pool(1, 0);
        Gate gate = pools.occupy(pool, 1);
        Actor<Void> waiter = waiter(pool, NOTHING);
        gate.open();
        waiter.result();
    }

    @Test
    void aWorkerThatComesFreeIsNotKeptFromAWaiterByOneWhoseKeyIsTaken() {
        TaskPool pool = pool(2, 0);
        Gate key = pools.occupy(pool.withKey("k"), 1);
        Gate other = pools.occupy(pool, 1);
        Actor<Void> keyed = waiter(pool.withKey("k"), NOTHING);
        Actor<Void> plain = waiter(pool, NOTHING);

        other.open();
        plain.result();

        key.open();
        keyed.result();
    }

    @Test
    void aKeyThatComesFreeBehindOneThatDoesNot() {
        TaskPool pool = pool(2, 0);
        pools.occupy(pool.withKey("stuck"), 1);
        Gate moving = pools.occupy(pool.withKey("moving"), 1);
        waiter(pool.withKey("stuck"), NOTHING);
        Actor<Void> second = waiter(pool.withKey("moving"), NOTHING);
        moving.open();
        second.result();
    }

    @Test
    void aWorkerThatSaysItBlocks() {
        TaskPool pool = pools.create(
                b -> b.queueCapacity(0).sizing(Sizing.watermarks(1, 2, FOREVER)).whenFull(Overflow.block()));
        pools.occupy(pool, Pools.CORES - 1);
        Gate before = pools.gate();
        Gate inside = pools.gate();
        pool.execute(() -> {
            before.run();
            try (Blocking unused = pool.blocking()) {
                inside.run();
            }
        });
        before.awaitArrivals(1);
        Actor<Void> waiter = waiter(pool, NOTHING);
        before.open();
        waiter.result();
    }

    @Test
    void aWaiterThatGivesUpPassesTheWakeUpOn() {
        TaskPool pool = pool(1, 0);
        Gate gate = pools.occupy(pool, 1);
        Actor<Void> first = waiter(pool, MUST_NOT_RUN);
        List<Actor<Void>> others =
                range(5).stream().map(i -> waiter(pool, NOTHING)).toList();
        first.thread().interrupt();
        first.failure();
        gate.open();
        others.forEach(Actor::result);
    }

    @Test
    void severalPlacesAtOnceLetSeveralWaitersIn() {
        TaskPool pool = pool(2, 2000);
        Submitter key = pool.withKey("k");
        pools.occupy(pool, 1);
        Gate first = pools.occupy(key, 1);
        Gate next = pools.gate();
        repeat(2000, () -> key.execute(next));
        List<Actor<Void>> waiters =
                range(5).stream().map(i -> waiter(key, NOTHING)).toList();

        first.open();
        next.awaitArrivals(1);
        next.open();

        waiters.forEach(Actor::result);
    }

    @Test
    void aLargerCapacityOrAResume() {
        TaskPool pool = pool(1, 0);
        pool.pause();
        Actor<Void> first = waiter(pool, NOTHING);
        pool.reconfigure(b -> b.queueCapacity(1));
        first.result();

        pool.reconfigure(b -> b.queueCapacity(0));
        Actor<Void> second = waiter(pool, NOTHING);
        pool.resume();
        second.result();
    }
}
