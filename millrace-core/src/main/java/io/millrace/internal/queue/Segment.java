package io.millrace.internal.queue;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A run of a lane's slots. Each slot is used once: it is null, then holds an element, then is null again once taken, or
 * {@link #REMOVED} if the element was taken out early.
 */
public final class Segment {
    static final int MAX_LENGTH = 1024;
    static final Object REMOVED = new Object();

    private static final VarHandle NEXT = Handles.field(MethodHandles.lookup(), "next", Segment.class);
    private static final @Nullable Object[] ALL_REMOVED = new Object[MAX_LENGTH];

    static {
        Arrays.fill(ALL_REMOVED, REMOVED);
    }

    final Fifo queue;

    /** The lane index of the first slot. */
    final long base;

    /** The lane index after the last slot. */
    final long end;

    /** Read without ordering: it is replaced only by an array with the same contents. */
    @Nullable
    Object[] slots;

    private volatile @Nullable Segment next;

    Segment(Fifo queue, long base, int length) {
        this.queue = queue;
        this.base = base;
        this.end = base + length;
        this.slots = new Object[length];
    }

    @Nullable
    Segment next() {
        return next;
    }

    /** Segments start small and double, so that a lane that is hardly used costs little. */
    Segment nextOrCreate() {
        Segment existing = next;
        if (existing != null) {
            return existing;
        }
        Segment created = new Segment(queue, end, Math.min(MAX_LENGTH, 2 * length()));
        Segment winner = (Segment) NEXT.compareAndExchange(this, null, created);
        return winner == null ? created : winner;
    }

    /** The lane that it is part of. */
    public Lane lane() {
        return (Lane) queue;
    }

    int length() {
        return (int) (end - base);
    }

    /** Frees the array of a segment whose every element was removed. */
    void releaseSlots() {
        slots = ALL_REMOVED;
    }
}
