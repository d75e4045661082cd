package io.millrace.stress.chaos;

import static java.util.concurrent.TimeUnit.HOURS;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** Tasks that block on something other than a task. The pool may keep a line short, but not for ever (guarantee 17). */
final class Scarcity {
    private Scarcity() {}

    /** Tasks queue for a semaphore, a monitor or a pool of connections. */
    static void line(Scene scene, Dice dice) throws InterruptedException {
        int permits = dice.of(1, 2, 5);
        Semaphore semaphore = new Semaphore(permits, dice.oneIn(2));
        BlockingQueue<Integer> connections = new LinkedBlockingQueue<>(Collections.nCopies(permits, 0));
        long hold = dice.moment().toNanos() / 4;
        Referee.Step use = dice.of(List.<Referee.Step>of(
                () -> {
                    semaphore.acquire();
                    LockSupport.parkNanos(hold);
                    semaphore.release();
                },
                () -> {
                    Integer connection = connections.poll(1, HOURS);
                    LockSupport.parkNanos(hold);
                    connections.add(connection);
                },
                () -> {
                    synchronized (semaphore) {
                        LockSupport.parkNanos(hold);
                    }
                }));
        int tasks = dice.of(10, 60, 300);
        CountDownLatch done = new CountDownLatch(tasks);
        for (int i = 0; i < tasks; i++) {
            dice.of(scene.executors()).execute(scene.task(() -> {
                use.run();
                done.countDown();
            }));
        }
        done.await();
    }

    /** Tasks look like a line, but wait for one that is still queued: all meet at a latch, or the last lets the rest go. */
    static void meeting(Scene scene, Dice dice) throws InterruptedException {
        int tasks = dice.of(3, 8, 30);
        CountDownLatch arrived = new CountDownLatch(tasks);
        Semaphore opened = new Semaphore(0);
        boolean atSemaphore = dice.oneIn(4);
        CountDownLatch done = new CountDownLatch(tasks);
        for (int i = 1; i <= tasks; i++) {
            boolean last = i == tasks;
            scene.executors().get(0).execute(scene.task(() -> {
                arrived.countDown();
                if (atSemaphore) {
                    opened.release(last ? tasks : 0);
                    opened.acquire();
                } else {
                    arrived.await();
                }
                done.countDown();
            }));
        }
        done.await();
    }
}
