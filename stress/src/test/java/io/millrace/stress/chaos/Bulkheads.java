package io.millrace.stress.chaos;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;

/** Programs in groups (guarantees 24 to 30). */
final class Bulkheads {
    private Bulkheads() {}

    /** A group reaches its limit, again and again, beside one that is paused and full and one that is stuck. */
    static void neighbours(Scene scene, Dice dice) throws Exception {
        TaskPool pool = scene.pools().get(0);
        TaskGroup paused = scene.group(pool, dice, g -> g.queueCapacity(50)).group;
        TaskGroup stuck = scene.group(pool, dice, g -> g.limit(3).queueCapacity(50)).group;
        CountDownLatch released = new CountDownLatch(1);
        paused.pause();
        for (int i = 0; i < 50; i++) {
            paused.execute(() -> scene.ledger.require(released.getCount() == 0, "a paused group started a task"));
            stuck.execute(scene.task(released::await));
        }
        int limit = dice.of(1, 2, 7, 30);
        Place place = Place.in(scene.group(pool, dice, g -> g.limit(limit)));
        List<Future<?>> futures = new ArrayList<>();
        for (int wave = 0; wave < 3; wave++) {
            CountDownLatch met = new CountDownLatch(limit);
            for (int i = 0; i < limit; i++) {
                futures.add(place.view().submit(scene.task(() -> {
                    Runnable leave = place.enter("a task");
                    met.countDown();
                    met.await();
                    leave.run();
                })));
            }
        }
        futures.add(pool.submit(() -> {}));
        awaitAll(futures);
        released.countDown();
        paused.resume();
    }

    /** One tenant fills the queue. The others still get in, and each has its turn before the flood has a second. */
    static void flood(Scene scene, Dice dice) throws Exception {
        int capacity = dice.of(16, 100);
        TaskGroup group = scene.group(
                        scene.pools().get(0),
                        dice,
                        g -> g.limit(1).queueCapacity(capacity).whenFull(Overflow.reject()))
                .group;
        List<Integer> starts = Collections.synchronizedList(new ArrayList<>());
        group.pause();
        int flooded = 0;
        while (flooded <= 2 * capacity && group.withTenant(0).tryExecute(() -> starts.add(0))) {
            flooded++;
        }
        scene.ledger.require(flooded == capacity, "a lone tenant got " + flooded + " places of " + capacity);
        int others = 1 + dice.below(5);
        List<Future<?>> futures = new ArrayList<>();
        for (int i = 1; i <= others; i++) {
            int tenant = i;
            futures.add(group.withTenant(tenant).submit(() -> starts.add(tenant)));
        }
        group.resume();
        awaitAll(futures);
        List<Integer> firstRound = List.copyOf(starts).subList(0, others);
        scene.ledger.require(Collections.frequency(firstRound, 0) <= 1, "tenants did not take turns: " + firstRound);
    }

    /** A backlog presses on a limit that is lowered midway, and on a slow rate or a limit for each tenant. */
    static void burst(Scene scene, Dice dice) throws Exception {
        int kind = dice.below(3);
        WatchedGroup group = scene.group(dice.of(scene.pools()), dice, g -> {
            g.limit(6);
            if (kind == 0) {
                g.rate(5, Duration.ofMillis(20));
            } else if (kind == 1) {
                g.limitPerTenant(2);
            }
        });
        List<Future<?>> futures = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            if (i == 20) {
                futures.get(5).get();
                group.reconfigure(g -> g.limit(dice.of(1, 3)));
            }
            Place place = kind == 1 ? Place.in(group).withTenant(dice.below(2)) : Place.in(group);
            long submitted = System.nanoTime();
            futures.add(place.view().submit(() -> {
                place.noteStart(submitted);
                Runnable leave = place.enter("a task of a burst");
                LockSupport.parkNanos(1_000_000);
                leave.run();
            }));
        }
        awaitAll(futures);
    }

    /** Calls that fail at first, some of them asynchronous, all succeed in the end, in the order of their keys. */
    static void flakyCalls(Scene scene, Dice dice) throws Exception {
        int limit = dice.of(1, 2, 5);
        boolean rated = dice.oneIn(3);
        WatchedGroup group = scene.group(dice.of(scene.pools()), dice, g -> {
            g.limit(limit).limitPerTenant(dice.of(1, 2));
            if (rated) {
                g.rate(dice.of(1, 5), dice.moment());
            }
        });
        Retrying retrying = new Retrying(3, dice.moment().dividedBy(4), false);
        int keys = dice.of(1, 4, 30);
        AtomicIntegerArray done = new AtomicIntegerArray(keys);
        List<Future<?>> futures = new ArrayList<>();
        for (int i = 0, calls = dice.of(10, 120); i < calls; i++) {
            Place place = dice.oneIn(2) ? Place.in(group) : Place.in(group).withTenant(dice.below(3));
            Submitter view = retrying.applyTo(place.view()).withKey(List.of(group, i % keys));
            FlakyCall call = new FlakyCall(scene.ledger, place, done, i, dice.split());
            futures.add(dice.oneIn(2) ? view.submit(call) : view.submitAsync(call::callAsync));
        }
        awaitAll(futures);
    }

    private static final class FlakyCall implements Callable<Integer> {
        private final Ledger ledger;
        private final Place place;
        private final AtomicIntegerArray done;
        private final int number;
        private final Dice dice;
        private final AtomicInteger failuresLeft;
        private final long submitted = System.nanoTime();

        FlakyCall(Ledger ledger, Place place, AtomicIntegerArray done, int number, Dice dice) {
            this.ledger = ledger;
            this.place = place;
            this.done = done;
            this.number = number;
            this.dice = dice;
            failuresLeft = new AtomicInteger(dice.below(3));
        }

        @Override
        public Integer call() {
            boolean fails = failuresLeft.getAndDecrement() > 0;
            begin(fails).run();
            if (fails) {
                throw new Mischief(null);
            }
            return number;
        }

        CompletionStage<Integer> callAsync() {
            boolean fails = failuresLeft.getAndDecrement() > 0;
            return Reply.of(number, fails ? new Mischief(null) : null, dice, begin(fails));
        }

        private Runnable begin(boolean fails) {
            int key = number % done.length();
            Runnable leave = place.enter("a call");
            place.noteStart(submitted);
            ledger.require(
                    done.get(key) == number / done.length() || ledger.ending, "a call ran out of its key's order");
            return () -> {
                done.addAndGet(key, fails ? 0 : 1);
                leave.run();
            };
        }
    }

    private static void awaitAll(List<Future<?>> futures) throws Exception {
        for (Future<?> future : futures) {
            future.get();
        }
    }
}
