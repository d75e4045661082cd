package io.millrace.internal.timer;

import org.jspecify.annotations.Nullable;

/** Something that waits in a {@link TimerWheel}. It knows its own slot, so it is removed in constant time. */
public abstract class TimerEntry {
    long deadline;

    @Nullable
    Bucket bucket;

    int slot;

    protected TimerEntry() {}

    /** The time given when this was last added. */
    public final long deadline() {
        return deadline;
    }

    /** Whether this is in a wheel. */
    public final boolean isPending() {
        return bucket != null;
    }
}
