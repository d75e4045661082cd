package io.millrace.internal.engine;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What few futures need: the threads that wait for one, and the record of its unread failure. */
final class Watch {
    final WaitList waiters = new WaitList();

    /** Told of each future that this one comes to need. They do not block. */
    private @Nullable Set<Consumer<PoolFuture<?>>> needObservers;

    private UnreadFailures.@Nullable Unread unread;
    private @Nullable Receipt receipt;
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

    synchronized void observeNeeds(Consumer<PoolFuture<?>> observer) {
        if (needObservers == null) {
            needObservers = new LinkedHashSet<>(2);
        }
        needObservers.add(observer);
    }

    synchronized void stopObserving(Consumer<PoolFuture<?>> observer) {
        if (needObservers != null) {
            needObservers.remove(observer);
        }
    }

    synchronized void tellOfNeed(PoolFuture<?> needed) {
        if (needObservers != null) {
            needObservers.forEach(observer -> observer.accept(needed));
        }
    }

    /** The receipt of its failure: the one that it has, or else the one given, or else a new one. */
    synchronized Receipt receipt(@Nullable Receipt inherited) {
        if (receipt == null) {
            receipt = inherited != null ? inherited : new Receipt();
        }
        return receipt;
    }

    synchronized void signReceipt() {
        if (receipt != null) {
            receipt.sign();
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
