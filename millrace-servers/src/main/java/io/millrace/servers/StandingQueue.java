package io.millrace.servers;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * Tells a burst, which the queue should absorb, from a queue that never empties. The pool sheds only tasks that have a
 * future to fail, so a server's requests are judged here, as they start.
 *
 * <p>Shedding begins once every request for a whole interval has been late, and ends once none has been for as long.
 */
final class StandingQueue {
    private enum State {
        TIMELY,
        LATE,
        SHEDDING
    }

    private State state = State.TIMELY;
    private long firstLateAt;
    private long lastLateAt;

    /** Whether to refuse a request that starts {@code now}. Times are those of {@link System#nanoTime()}. */
    synchronized boolean sheds(long queuedAt, long now, Duration target, Duration interval) {
        long intervalNanos = TimeUnit.NANOSECONDS.convert(interval);
        if (now - queuedAt <= TimeUnit.NANOSECONDS.convert(target)) {
            if (state == State.LATE || now - lastLateAt > intervalNanos) {
                state = State.TIMELY;
            }
            return false;
        }
        // If it arrived long after the last late one left, the queue was empty in between.
        if (state == State.TIMELY || queuedAt - lastLateAt > intervalNanos) {
            state = State.LATE;
            firstLateAt = now;
        }
        lastLateAt = now;
        if (now - firstLateAt >= intervalNanos) {
            state = State.SHEDDING;
        }
        return state == State.SHEDDING;
    }
}
