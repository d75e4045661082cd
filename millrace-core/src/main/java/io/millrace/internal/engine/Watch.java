package io.millrace.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** What few futures need: the threads parked on one, and the record of its unread failure. */
final class Watch {
    private final List<Thread> waiters = new ArrayList<>(1);
    private UnreadFailures.@Nullable Unread unread;
    private int readers;
    private int ownDependents;

    synchronized void addWaiter(boolean reads) {
        readers += reads ? 1 : 0;
        waiters.add(Thread.currentThread());
    }

    synchronized void removeWaiter(boolean reads) {
        readers -= reads ? 1 : 0;
        waiters.remove(Thread.currentThread());
    }

    synchronized boolean hasReader() {
        return readers > 0;
    }

    synchronized void countOwnDependent() {
        ownDependents++;
    }

    synchronized int ownDependents() {
        return ownDependents;
    }

    void wakeAll() {
        Thread[] sleepers;
        synchronized (this) {
            sleepers = waiters.toArray(new Thread[0]);
        }
        for (Thread sleeper : sleepers) {
            LockSupport.unpark(sleeper);
        }
    }

    synchronized void setUnread(UnreadFailures.@Nullable Unread record) {
        unread = record;
    }

    synchronized void dismissUnread() {
        if (unread != null) {
            unread.dismiss();
            unread = null;
        }
    }
}
