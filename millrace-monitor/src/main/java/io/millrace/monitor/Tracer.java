package io.millrace.monitor;

import io.millrace.PoolObserver;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Trace} of one pool for as long as someone reads it. A reader that dies leaves nothing to turn off,
 * and with no reader a task costs two reads of a field. Thread-safe.
 */
final class Tracer implements PoolObserver {
    static final long LEASE_NANOS = 10_000_000_000L;

    private final LongSupplier clock;
    private volatile @Nullable Trace trace;
    private volatile long readAt;

    Tracer(LongSupplier clock) {
        this.clock = clock;
    }

    synchronized TraceData read(long cursor) {
        Trace current = current();
        if (current == null) {
            current = new Trace(clock);
        }
        readAt = clock.getAsLong();
        trace = current;
        return current.read(cursor);
    }

    @Override
    public void onTimingStart() {
        Trace current = current();
        if (current != null) {
            current.started();
        }
    }

    @Override
    public void onTiming(TaskTiming timing) {
        Trace current = current();
        if (current != null) {
            current.ended(timing);
        }
    }

    @Override
    public void onRefused(TaskInfo task, Reason reason) {
        Trace current = current();
        if (current != null) {
            current.refused(task);
        }
    }

    private @Nullable Trace current() {
        if (trace != null && hasLapsed()) {
            synchronized (this) {
                if (hasLapsed()) {
                    trace = null;
                }
            }
        }
        return trace;
    }

    private boolean hasLapsed() {
        return clock.getAsLong() - readAt > LEASE_NANOS;
    }
}
