package io.millrace.internal.loop;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The indexes of a loop that no thread has claimed. Any thread may call any method. */
final class IndexRanges {
    private final ArrayDeque<Range> ranges = new ArrayDeque<>(4);

    /** Written under the lock. */
    private volatile long count;

    private boolean closed;

    /** From the first index to one past the last. */
    record Range(int from, int to) {}

    IndexRanges(int from, int to) {
        giveBack(from, to);
    }

    long count() {
        return count;
    }

    /** Takes at most so many consecutive indexes. Null if none is left. */
    synchronized @Nullable Range claim(long most) {
        Range next = ranges.peek();
        if (next == null) {
            return null;
        }
        int end = (int) Math.min(next.to, next.from + most);
        Range claimed = new Range(next.from, end);
        Range rest = new Range(end, next.to);
        ranges.pop();
        if (end < next.to) {
            ranges.push(rest);
        }
        count = count - ((long) end - next.from);
        return claimed;
    }

    /** For indexes that were claimed and not run, which are the next to be claimed. If it refuses, the caller must run them. */
    synchronized boolean giveBack(int from, int to) {
        if (from < to && !closed) {
            ranges.push(new Range(from, to));
            count = count + ((long) to - from);
        }
        return !closed;
    }

    /** Takes no more indexes back, since nobody may come for them. */
    synchronized void close() {
        closed = true;
    }
}
