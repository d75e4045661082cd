package io.millrace.internal.engine;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * The submitters that wait for room in one lane, in order of arrival. Only the first is woken, and it wakes the next
 * when it leaves.
 *
 * <p>A waiter sets {@code wanted} and then tries for room; a consumer makes room and then reads {@code wanted}. So one
 * of them sees the other. The consumer clears it, which makes one wake-up serve however many tasks leave meanwhile.
 */
final class RoomWaiters {
    private final Queue<Thread> line = new ConcurrentLinkedQueue<>();
    private volatile boolean wanted;

    void join() {
        line.add(Thread.currentThread());
    }

    /** Call before each try for room. */
    void askToBeWoken() {
        wanted = true;
    }

    void leave() {
        line.remove(Thread.currentThread());
        LockSupport.unpark(line.peek());
    }

    void roomMayHaveOpened() {
        if (wanted) {
            wanted = false;
            LockSupport.unpark(line.peek());
        }
    }

    void wakeAll() {
        line.forEach(LockSupport::unpark);
    }

    boolean any() {
        return !line.isEmpty();
    }

    int count() {
        return line.size();
    }
}
