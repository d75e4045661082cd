package io.millrace.internal.events;

import io.millrace.Resize;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;

/** The latest changes in the number of workers. A run of starts or ends for one reason is one entry. */
public final class ResizeLog {
    private static final int MAX_ENTRIES = 128;
    private static final long SAME_RUN_NANOS = 100_000_000;

    private final ArrayDeque<Resize> entries = new ArrayDeque<>();
    private long lastBeganAt;

    record Entry(Instant time, int from, int to, Reason reason) implements Resize {
        @Override
        public String toString() {
            return time + " " + from + " -> " + to + " " + reason;
        }
    }

    public synchronized void record(int from, int to, Resize.Reason reason) {
        long now = System.nanoTime();
        Resize last = entries.peekLast();
        if (last != null
                && last.reason() == reason
                && (last.to() > last.from()) == (to > from)
                && now - lastBeganAt < SAME_RUN_NANOS) {
            entries.pollLast();
            entries.add(new Entry(last.time(), last.from(), to, reason));
            return;
        }
        if (entries.size() == MAX_ENTRIES) {
            entries.poll();
        }
        entries.add(new Entry(Instant.now(), from, to, reason));
        lastBeganAt = now;
    }

    public synchronized List<Resize> snapshot() {
        return List.copyOf(entries);
    }
}
