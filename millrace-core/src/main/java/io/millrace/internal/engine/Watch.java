package io.millrace.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** What few futures need: the threads parked on one, and the record of its unread failure. */
final class Watch {
    private final List<Thread> waiters = new ArrayList<>(1);
    private UnreadFailures.@Nullable Unread unread;

    synchronized void addWaiter() {
        waiters.add(Thread.currentThread());
    }

    synchronized void removeWaiter() {
        waiters.remove(Thread.currentThread());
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
