package io.millrace.internal.events;

import io.millrace.Finding;
import io.millrace.Subscription;
import io.millrace.internal.evidence.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Those who asked to be told of findings. Only the {@code Watchdog}'s thread delivers. */
public final class Subscribers {
    private final FailureLog log;
    private final List<Entry> entries = new CopyOnWriteArrayList<>();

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
                    log.tell("a subscriber to findings", finding, subscriber);
                }
            }
        }

        @Override
        public void close() {
            entries.remove(this);
        }
    }

    public Subscribers(PoolContext context) {
        log = context.failures.log;
    }

    public Subscription add(long quietNanos, Consumer<? super Finding> subscriber) {
        Entry entry = new Entry(quietNanos, subscriber);
        entries.add(entry);
        return entry;
    }

    public boolean any() {
        return !entries.isEmpty();
    }

    public void deliver(List<Finding> findings) {
        long now = System.nanoTime();
        entries.forEach(entry -> entry.offer(findings, now));
    }

    public void clear() {
        entries.clear();
    }
}
