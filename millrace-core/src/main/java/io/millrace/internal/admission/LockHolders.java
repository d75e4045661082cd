package io.millrace.internal.admission;

import io.millrace.internal.support.ManagedThreads;
import io.millrace.internal.worker.Worker;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;

/**
 * Finds the submitter that waits for room, in any pool, while it holds a lock that a worker needs. The JVM knows the
 * owners of monitors and of the JDK's exclusive locks, and tells only through {@code java.management}.
 */
final class LockHolders {
    /** How many locks in a row are followed: the owner of one may be waiting for another. */
    private static final int LONGEST_CHAIN = 8;

    private static final Map<Long, RoomWait> WAITS_BY_THREAD = new ConcurrentHashMap<>();

    private LockHolders() {}

    static void add(RoomWait wait) {
        WAITS_BY_THREAD.put(wait.threadId(), wait);
    }

    static void remove(RoomWait wait) {
        WAITS_BY_THREAD.remove(wait.threadId(), wait);
    }

    /** If the worker is blocked on a lock whose owner waits for room, returns that wait. */
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    static @Nullable RoomWait behind(Worker worker) {
        Thread thread = worker.thread;
        long owner = thread != null && waitsForLock(thread) ? thread.getId() : -1;
        for (int i = 0; i < LONGEST_CHAIN && owner > 0; i++) {
            owner = ManagedThreads.lockOwnerOf(owner);
            RoomWait wait = WAITS_BY_THREAD.get(owner);
            if (wait != null) {
                return wait;
            }
        }
        return null;
    }

    private static boolean waitsForLock(Thread thread) {
        Object blocker = LockSupport.getBlocker(thread);
        Class<?> kind = blocker == null ? null : blocker.getClass().getNestHost();
        return kind == ReentrantLock.class
                || kind == ReentrantReadWriteLock.class
                || thread.getState() == Thread.State.BLOCKED;
    }
}
