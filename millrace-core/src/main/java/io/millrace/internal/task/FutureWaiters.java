package io.millrace.internal.task;

import io.millrace.internal.events.ReadMark;
import io.millrace.internal.events.UnreadFailures;
import io.millrace.internal.support.WaitList;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The state that few futures need, allocated on demand: the threads that wait for one, and the record of its unread
 * failure.
 *
 * @param <F> the type of the futures on which this one can depend
 */
public final class FutureWaiters<F> {
    public final WaitList threads = new WaitList();

    /** Told of each future that this one comes to need. They do not block. */
    private @Nullable Set<Consumer<F>> dependencyObservers;

    private UnreadFailures.@Nullable Unread unread;
    private @Nullable ReadMark readMark;
    private int readers;
    private int ownDependents;

    /** Counts the waiters that will read the result, so that a failure is not unread even before they wake. */
    public synchronized void countReaders(int change) {
        readers += change;
    }

    synchronized boolean hasReader() {
        return readers > 0;
    }

    public synchronized void countOwnDependent() {
        ownDependents++;
    }

    synchronized int ownDependents() {
        return ownDependents;
    }

    public synchronized void observeDependencies(Consumer<F> observer) {
        if (dependencyObservers == null) {
            dependencyObservers = new LinkedHashSet<>(2);
        }
        dependencyObservers.add(observer);
    }

    public synchronized void stopObserving(Consumer<F> observer) {
        if (dependencyObservers != null) {
            dependencyObservers.remove(observer);
        }
    }

    synchronized void notifyDependency(F needed) {
        if (dependencyObservers != null) {
            dependencyObservers.forEach(observer -> observer.accept(needed));
        }
    }

    /**
     * The mark that says whether its failure has been read: the one that it has, or else the one given, or else a new
     * one.
     */
    synchronized ReadMark readMark(@Nullable ReadMark inherited) {
        if (readMark == null) {
            readMark = inherited != null ? inherited : new ReadMark();
        }
        return readMark;
    }

    synchronized void markRead() {
        if (readMark != null) {
            readMark.set();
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
