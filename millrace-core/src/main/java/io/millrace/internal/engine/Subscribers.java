package io.millrace.internal.engine;

import io.millrace.Finding;
import io.millrace.Subscription;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Those who asked to be told of findings. Only the {@link Watchdog}'s thread delivers. */
final class Subscribers {
    private final String poolName;
    private final List<Entry> entries = new CopyOnWriteArrayList<>();

    private record Topic(Finding.Kind kind, String subject) {}

    private final class Entry implements Subscription {
        private final long quietNanos;
        private final Consumer<? super Finding> subscriber;
        private final Map<Topic, Long> toldAt = new HashMap<>();

        Entry(long quietNanos, Consumer<? super Finding> subscriber) {
            this.quietNanos = quietNanos;
            this.subscriber = subscriber;
        }

        void offer(List<Finding> findings, long now) {
            toldAt.values().removeIf(time -> now - time >= quietNanos);
            for (Finding finding : findings) {
                if (entries.contains(this)
                        && toldAt.putIfAbsent(new Topic(finding.kind(), finding.subject()), now) == null) {
                    try {
                        subscriber.accept(finding);
                    } catch (Throwable failure) {
                        Log.write(Level.WARNING, poolName, "a subscriber to findings threw", failure);
                    }
                }
            }
        }

        @Override
        public void close() {
            entries.remove(this);
        }
    }

    Subscribers(String poolName) {
        this.poolName = poolName;
    }

    Subscription add(long quietNanos, Consumer<? super Finding> subscriber) {
        Entry entry = new Entry(quietNanos, subscriber);
        entries.add(entry);
        return entry;
    }

    boolean any() {
        return !entries.isEmpty();
    }

    void deliver(List<Finding> findings) {
        long now = System.nanoTime();
        entries.forEach(entry -> entry.offer(findings, now));
    }

    void clear() {
        entries.clear();
    }
}
