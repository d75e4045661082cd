package io.millrace.stress.chaos;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Programs that watch the order in which tasks start (guarantees 10 and 11). */
final class Ordering {
    private Ordering() {}

    /** Each worker starts one thread's tasks oldest first, whether that thread is a worker or not. */
    static void oldestFirst(Scene scene, Dice dice) throws InterruptedException {
        Executor pool = scene.executors().get(0);
        int tasks = dice.of(10, 100, 400);
        ThreadLocal<Integer> latest = ThreadLocal.withInitial(() -> -1);
        CountDownLatch done = new CountDownLatch(tasks);
        Runnable submit = scene.task(() -> IntStream.range(0, tasks)
                .forEach(number -> pool.execute(() -> {
                    scene.ledger.require(
                            number > latest.get(), "a worker started task " + number + " after " + latest.get());
                    latest.set(number);
                    LockSupport.parkNanos(50_000); // Tiny tasks are exempt.
                    done.countDown();
                })));
        if (dice.oneIn(2)) {
            pool.execute(submit);
        } else {
            submit.run();
        }
        done.await();
    }

    /** Timers come due behind a backlog while the pool is paused. They go ahead of it, and yet do not shut it out. */
    static void dueTimer(Scene scene, Dice dice) throws Exception {
        TaskPool pool = scene.pools().get(0);
        // One worker, so that the order of the starts is the order of the picks.
        pool.reconfigure(builder -> builder.threads(0, 1).queueCapacity(dice.of(1024, 65_536)));
        int backlog = 200;
        int timers = dice.of(1, 5, 2000);
        List<String> starts = Collections.synchronizedList(new ArrayList<>());
        pool.pause();
        for (int i = 0; i < backlog; i++) {
            scene.executors().get(0).execute(() -> starts.add("task"));
        }
        for (int i = 0; i < timers; i++) {
            scene.executors()
                    .get(0)
                    .schedule(() -> starts.add("timer"), dice.moment().toNanos(), NANOSECONDS);
        }
        while (pool.stats().queued() < backlog + timers) {
            dice.nap();
        }
        pool.resume();
        scene.ledger.require(pool.awaitIdle(Referee.HANG), "the pool never became idle");
        scene.ledger.require(starts.size() == backlog + timers, "a task or a timer was lost");
        scene.ledger.require(starts.indexOf("timer") < backlog / 10, "a due timer waited behind the backlog");
        scene.ledger.require(starts.indexOf("task") < 1000, "due timers shut out the backlog");
    }
}
