package io.millrace.internal.support;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Threads that wait for one event, in order of arrival. Joining and leaving take constant time, and leaving allocates
 * nothing. A thread joins, checks for the event, and then parks; whoever causes the event does so before waking the list.
 */
public final class WaitList {
    private volatile @Nullable Waiter first;
    private @Nullable Waiter last;

    /** One wait by one thread. Its links do not change once {@link #wakeAll} has taken it. */
    public static class Waiter {
        private final Thread thread = Thread.currentThread();
        private @Nullable Waiter previous;
        private @Nullable Waiter next;
        private boolean listed = true;

        void wake() {
            LockSupport.unpark(thread);
        }
    }

    public boolean isEmpty() {
        return first == null;
    }

    public Waiter join() {
        return add(new Waiter());
    }

    synchronized <W extends Waiter> W add(W joining) {
        Waiter waiter = joining;
        waiter.previous = last;
        if (last == null) {
            first = waiter;
        } else {
            last.next = waiter;
        }
        last = waiter;
        return joining;
    }

    /** Returns whether it was the first. */
    public synchronized boolean leave(Waiter waiter) {
        if (!waiter.listed) {
            return false;
        }
        waiter.listed = false;
        if (waiter.next == null) {
            last = waiter.previous;
        } else {
            waiter.next.previous = waiter.previous;
        }
        if (waiter.previous == null) {
            first = waiter.next;
        } else {
            waiter.previous.next = waiter.next;
        }
        return waiter.previous == null;
    }

    /** Wakes the first, which stays listed. */
    public void wakeOne() {
        Waiter waiter = first;
        if (waiter != null) {
            waiter.wake();
        }
    }

    /** Empties the list. */
    public void wakeAll() {
        if (first != null) {
            for (Waiter waiter = takeAll(); waiter != null; waiter = waiter.next) {
                waiter.wake();
            }
        }
    }

    private synchronized @Nullable Waiter takeAll() {
        Waiter taken = first;
        first = null;
        last = null;
        for (Waiter waiter = taken; waiter != null; waiter = waiter.next) {
            waiter.listed = false;
        }
        return taken;
    }
}
