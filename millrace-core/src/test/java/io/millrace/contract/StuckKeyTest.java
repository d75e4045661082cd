package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.stays;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.testing.Actor;
import io.millrace.testing.Gate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 6: a key that does not move takes no room from others. */
class StuckKeyTest extends ContractTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 8, 2000})
    void aStuckKeyHoldsOneCapacityAndLeavesAnotherToTheRest(int capacity) {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(capacity));
        Submitter stuck = pool.withKey("stuck");
        pools.occupy(stuck, 1);
        pools.occupy(pool, 1);

        assertThat(fill(stuck, NOTHING)).isEqualTo(capacity);
        assertThat(pool.withKey("other").tryExecute(NOTHING)).isTrue();
        assertThat(fill(pool, NOTHING)).isEqualTo(capacity - 1);
        assertThat(pool.stats().queued()).isEqualTo(2L * capacity);
    }

    @Test
    void soDoesOneThatMovedBeforeItStuck() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(8).whenFull(Overflow.block()));
        Submitter key = pool.withKey("k");
        Gate first = pools.occupy(key, 1);
        Gate stuck = pools.gate();
        key.execute(stuck);
        first.open();
        stuck.awaitArrivals(1);
        pools.occupy(pool, 1);
        repeat(8, () -> key.execute(NOTHING));

        repeat(8, () -> pool.execute(NOTHING));

        assertThat(pool.tryExecute(MUST_NOT_RUN)).isFalse();
    }

    @Test
    void stuckKeysTogetherAreBoundedAndEachHasSomeRoom() {
        int capacity = 64;
        TaskPool pool = pools.create(b -> b.threads(13).queueCapacity(capacity));
        List<Submitter> keys = range(12).stream().map(pool::withKey).toList();
        keys.forEach(key -> pools.occupy(key, 1));
        pools.occupy(pool, 1);

        // In turn, as a dispatcher sends them.
        repeat(1000, () -> keys.forEach(key -> key.tryExecute(NOTHING)));

        assertThat(pool.stats().queued()).isBetween(3L * capacity, 4L * capacity);
        assertThat(fill(pool, NOTHING)).isEqualTo(capacity);
    }

    @Test
    void thoseWhoWaitForAStuckKeyHoldUpNobodyAndGetInWhenItMoves() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2).whenFull(Overflow.block()));
        Submitter key = pool.withKey("k");
        Gate stuck = pools.occupy(key, 1);
        Gate other = pools.occupy(pool, 1);
        fill(key, NOTHING);
        fill(pool, NOTHING);
        List<Actor<Void>> forKey = range(3).stream()
                .map(i -> pools.run(() -> key.execute(NOTHING)).awaitWaiting())
                .toList();
        Actor<Void> plain = pools.run(() -> pool.execute(NOTHING)).awaitWaiting();

        other.open();
        plain.result();
        assertThat(forKey).noneMatch(Actor::isDone);

        stuck.open();
        forKey.forEach(Actor::result);
    }

    @Test
    void oneWhoWaitsForTheRoomThatStuckKeysShareGetsInWhenAnotherKeyMoves() {
        TaskPool pool = pools.create(b -> b.threads(4).queueCapacity(4).whenFull(Overflow.block()));
        Submitter small = pool.withKey("small");
        pools.occupy(small, 1);
        List<Submitter> others = range(3).stream().map(pool::withKey).toList();
        List<Gate> gates = others.stream().map(key -> pools.occupy(key, 1)).toList();
        small.execute(NOTHING);
        others.forEach(key -> fill(key, NOTHING));
        assertThat(1 + fill(small, NOTHING)).isLessThan(4);
        Actor<Void> waiter = pools.run(() -> small.execute(NOTHING)).awaitWaiting();

        gates.get(0).open();

        waiter.result();
    }

    @Test
    void withNoQueueATaskThatSubmitsToItsOwnKeyDoesNotWaitForOtherWorkers() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(0).whenFull(Overflow.block()));
        Submitter key = pool.withKey("k");
        pools.occupy(pool, 1);
        Gate second = pools.gate();

        key.execute(() -> key.execute(second));

        second.awaitArrivals(1);
    }

    @Test
    void aStuckKeyEvictsOnlyItsOwnTasks() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(2).whenFull(Overflow.discardOldest()));
        Submitter key = pool.withKey("k");
        pools.occupy(key, 1);
        pools.occupy(pool, 1);
        List<TaskFuture<?>> own = List.of(key.submit(NOTHING), key.submit(NOTHING));
        List<TaskFuture<?>> others = List.of(pool.submit(NOTHING), pool.submit(NOTHING));

        key.execute(NOTHING);
        assertThat(own).map(Future::isCancelled).containsExactly(true, false);
        assertThat(others).noneMatch(Future::isDone);

        pool.execute(NOTHING);
        assertThat(own.get(1)).isNotDone();
        assertThat(others).map(Future::isCancelled).containsExactly(true, false);
    }

    @Test
    void aStuckKeysTaskIsNotEvictedEvenIfNoOtherCanBe() {
        TaskPool pool = pools.create(b -> b.threads(2).queueCapacity(1).whenFull(Overflow.discardOldest()));
        pools.occupy(pool.withKey("stuck"), 1);
        pools.occupy(pool, 1);
        TaskFuture<?> behindStuckKey = pool.withKey("stuck").submit(NOTHING);
        pool.submit(NOTHING).cancel(false); // Its need of room has the key set aside.
        repeat(2, () -> pool.withKey("other").asContinuation().execute(NOTHING));

        assertThat(pool.submit(NOTHING)).isCancelled();
        assertThat(behindStuckKey).isNotDone();
    }

    /** A key whose hash code tells nothing. */
    private record Colliding(int id, LongAdder comparisons) implements Comparable<Colliding> {
        @Override
        public boolean equals(Object other) {
            comparisons.increment();
            return other instanceof Colliding that && id == that.id;
        }

        @Override
        public int hashCode() {
            return "Aa".hashCode();
        }

        @Override
        public int compareTo(Colliding other) {
            comparisons.increment();
            return Integer.compare(id, other.id);
        }
    }

    @Test
    void manyKeysWithOneHashCodeTakeFewComparisonsEach() {
        TaskPool pool = pools.create();
        LongAdder comparisons = new LongAdder();
        pool.pause();
        range(10_000).forEach(i -> pool.withKey(new Colliding(i, comparisons)).execute(NOTHING));
        pool.resume();
        awaitIdle(pool);
        assertThat(comparisons.sum()).isLessThan(10_000L * 200);
    }

    @Test
    void keysOfManyClassesWithOneHashCodeEachKeepOneQueue() {
        TaskPool pool = pools.create(b -> b.sizing(Sizing.eager()));
        LongAdder comparisons = new LongAdder();
        int hash = "Aa".hashCode();
        List<Supplier<Object>> keys = new ArrayList<>(List.of(
                () -> "Aa",
                () -> "BB",
                () -> hash,
                () -> List.of(hash - 31),
                () -> new ArrayList<>(List.of(hash - 31))));
        for (int i = 0; i < 50; i++) {
            int id = i;
            keys.add(() -> new Colliding(id, comparisons));
            keys.add(() -> ((long) id << 32) | (hash ^ id));
            keys.add(() -> List.of(id, hash - 961 - 31 * id));
        }
        Gate gate = pools.gate();
        keys.forEach(key -> pool.withKey(key.get()).execute(gate));
        int distinct = keys.size() - 1; // The two lists of one element are equal.
        gate.awaitArrivals(distinct);

        keys.forEach(key -> pool.withKey(key.get()).execute(gate));

        stays(() -> assertThat(gate.arrivals()).isEqualTo(distinct));
    }
}
