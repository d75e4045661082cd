package io.millrace.internal.queue;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** An atomic long with a cache line to itself. */
public class PaddedLong extends Padded {
    private static final VarHandle VALUE = Handles.field(MethodHandles.lookup(), "value", long.class);

    private volatile long value;

    protected PaddedLong() {}

    public static PaddedLong create() {
        return new Spaced();
    }

    public final long get() {
        return value;
    }

    public final void setRelease(long next) {
        VALUE.setRelease(this, next);
    }

    public final boolean compareAndSet(long expected, long next) {
        return VALUE.compareAndSet(this, expected, next);
    }

    public final long addAndGet(long delta) {
        return (long) VALUE.getAndAdd(this, delta) + delta;
    }

    public final void setBits(long bits) {
        long unused = (long) VALUE.getAndBitwiseOr(this, bits);
    }

    public final void clearBits(long bits) {
        long unused = (long) VALUE.getAndBitwiseAnd(this, ~bits);
    }

    @SuppressWarnings("unused")
    private static final class Spaced extends PaddedLong {
        private long q0, q1, q2, q3, q4, q5, q6, q7;
    }
}
