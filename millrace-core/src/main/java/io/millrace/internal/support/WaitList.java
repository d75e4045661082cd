package io.millrace.internal.support;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Threads that wait for one event. Joining and leaving take constant time. A thread joins, looks for the event, and
 * then parks; whoever causes the event does so before waking the list.
 */
public final class WaitList {
    private volatile @Nullable Waiter first;

    /** One stay of one thread in the list. Its links do not change once it has been woken with the rest. */
    public static final class Waiter {
        private final Thread thread = Thread.currentThread();
        private @Nullable Waiter previous;
        private @Nullable Waiter next;
        private boolean listed = true;
    }

    public boolean isEmpty() {
        return first == null;
    }

    public synchronized Waiter join() {
        Waiter waiter = new Waiter();
        Waiter second = first;
        waiter.next = second;
        if (second != null) {
            second.previous = waiter;
        }
        first = waiter;
        return waiter;
    }

    public synchronized void leave(Waiter waiter) {
        if (waiter.listed) {
            waiter.listed = false;
            if (waiter.next != null) {
                waiter.next.previous = waiter.previous;
            }
            if (waiter.previous != null) {
                waiter.previous.next = waiter.next;
            } else {
                first = waiter.next;
            }
        }
    }

    /** The thread stays listed. */
    public void wakeOne() {
        Waiter waiter = first;
        if (waiter != null) {
            LockSupport.unpark(waiter.thread);
        }
    }

    /** Empties the list. */
    public void wakeAll() {
        if (first != null) {
            for (Waiter waiter = takeAll(); waiter != null; waiter = waiter.next) {
                LockSupport.unpark(waiter.thread);
            }
        }
    }

    private synchronized @Nullable Waiter takeAll() {
        Waiter taken = first;
        first = null;
        for (Waiter waiter = taken; waiter != null; waiter = waiter.next) {
            waiter.listed = false;
        }
        return taken;
    }
}
