package io.millrace.stress.chaos;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Programs that fill queues (guarantee 8). */
final class Feeding {
    private static final int DEFAULT_CAPACITY = 65_536;

    private Feeding() {}

    /** Records hop from pool to pool and come back to the first, and may multiply on the way. No task waits for one. */
    static void ring(Scene scene, Dice dice) throws InterruptedException {
        List<Executor> route = new ArrayList<>();
        for (int hop = 0, hops = 2 + dice.below(3); hop < hops; hop++) {
            route.add(scene.executors().get(hop % scene.executors().size()));
        }
        int fanOut = dice.of(1, 1, 3);
        int paths = (int) Math.pow(fanOut, route.size() - 1);
        int records = 1 + enoughToFill(scene, dice) / paths;
        scene.referee.note(records + " records over " + route.size() + " hops, times " + fanOut + " at each");
        AtomicIntegerArray arrivals = new AtomicIntegerArray(records);
        CountDownLatch done = new CountDownLatch(records * paths);
        for (int i = 0; i < records; i++) {
            int record = i;
            send(scene, route, fanOut, () -> {
                scene.ledger.require(arrivals.incrementAndGet(record) <= paths, "a record arrived too often");
                done.countDown();
            });
        }
        done.await();
    }

    private static void send(Scene scene, List<Executor> route, int fanOut, Runnable arrive) {
        route.get(0)
                .execute(
                        route.size() == 1
                                ? arrive
                                : scene.task(() -> {
                                    for (int i = 0; i < fanOut; i++) {
                                        send(scene, route.subList(1, route.size()), fanOut, arrive);
                                    }
                                }));
    }

    /** To fill a default queue takes so long that it is done seldom. */
    private static int enoughToFill(Scene scene, Dice dice) {
        int room = scene.pools().stream().mapToInt(Feeding::capacity).sum();
        return room >= DEFAULT_CAPACITY && !dice.oneIn(6) ? 2000 : 3 * room + 200;
    }

    private static int capacity(TaskPool pool) {
        return pool.config().queueCapacity().orElseThrow();
    }

    /** Many outside threads wait for room at once, and each must be woken. */
    static void crowd(Scene scene, Dice dice) throws InterruptedException {
        Executor pool = dice.of(scene.executors());
        int submitters = dice.of(2, 5, 20);
        int each = 1 + enoughToFill(scene, dice) / submitters;
        CountDownLatch done = new CountDownLatch(submitters * each);
        for (int i = 0; i < submitters; i++) {
            Runnable submit = scene.task(() -> IntStream.range(0, each).forEach(task -> pool.execute(done::countDown)));
            scene.referee.thread("submitter", submit::run).start();
        }
        done.await();
    }

    /** While another worker can empty the queue, a worker that fills it is held back, however long tasks take. */
    static void producerInside(Scene scene, Dice dice) throws InterruptedException {
        TaskPool pool = scene.pools().get(0);
        Executor executor = scene.executors().get(0);
        int threads = pool.config().maxThreads();
        int slack = capacity(pool) > 1024 ? 320 * threads : 0;
        int most = threads == 1 ? Integer.MAX_VALUE : capacity(pool) + slack + threads;
        int tasks = capacity(pool) >= DEFAULT_CAPACITY && !dice.oneIn(6)
                ? 2000
                : 2 * (capacity(pool) + slack + threads) + 50;
        long slowNanos = MILLISECONDS.toNanos(dice.of(0, 1, 25));
        AtomicInteger started = new AtomicInteger();
        CountDownLatch done = new CountDownLatch(tasks);
        Runnable task = () -> {
            LockSupport.parkNanos(started.incrementAndGet() <= 2 * threads ? slowNanos : 0);
            done.countDown();
        };
        executor.execute(scene.task(() -> {
            for (int sent = 1; sent <= tasks; sent++) {
                executor.execute(task);
                if (sent - started.get() > most) {
                    scene.ledger.fail("a producer inside got more than " + most + " tasks ahead", null);
                }
            }
        }));
        done.await();
    }
}
