package io.millrace.internal.engine;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What few futures need: the threads that wait for one, and the record of its unread failure. */
final class FutureWaiters {
    final WaitList threads = new WaitList();

    /** Told of each future that this one comes to need. They do not block. */
    private @Nullable Set<Consumer<PoolFuture<?>>> dependencyObservers;

    private UnreadFailures.@Nullable Unread unread;
    private @Nullable ReadMark readMark;
    private int readers;
    private int ownDependents;

    /** Counts the waiters that will read the result, so that a failure is not unread even before they wake. */
    synchronized void countReaders(int change) {
        readers += change;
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

    synchronized void observeDependencies(Consumer<PoolFuture<?>> observer) {
        if (dependencyObservers == null) {
            dependencyObservers = new LinkedHashSet<>(2);
        }
        dependencyObservers.add(observer);
    }

    synchronized void stopObserving(Consumer<PoolFuture<?>> observer) {
        if (dependencyObservers != null) {
            dependencyObservers.remove(observer);
        }
    }

    synchronized void notifyDependency(PoolFuture<?> needed) {
        if (dependencyObservers != null) {
            dependencyObservers.forEach(observer -> observer.accept(needed));
        }
    }

    /** The receipt of its failure: the one that it has, or else the one given, or else a new one. */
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
