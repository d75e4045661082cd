package io.millrace.internal.loop;

import java.util.concurrent.atomic.AtomicLong;

/**
 * What an index has cost in earlier loops with the same class of action, which for a lambda means the same place in the
 * code. The estimate rises at once and falls slowly, so an action that blocks now and then is not taken for a cheap one.
 */
public final class LoopCost {
    public static final long UNKNOWN = Long.MAX_VALUE;

    /** Picoseconds an index, or zero. Of a JDK class, so that no user's class keeps the pool's class loader alive. */
    private static final ClassValue<AtomicLong> PICOS = new ClassValue<>() {
        @Override
        protected AtomicLong computeValue(Class<?> type) {
            return new AtomicLong();
        }
    };

    /** One second. It bounds how long one slow loop is remembered. */
    private static final long MOST_PICOS = 1_000_000_000_000L;

    private static final int DECAY_SHIFT = 3;

    private final AtomicLong picos;

    public LoopCost(Object action) {
        picos = PICOS.get(action.getClass());
    }

    /** The time that so many indexes are likely to take on one thread, or {@link #UNKNOWN}. */
    public long predictNanos(long indexes) {
        long each = picos.get();
        return each == 0 ? UNKNOWN : (long) (each / 1e3 * indexes);
    }

    /** Of two loops that end together, either may be forgotten. */
    public void record(long indexes, long nanos) {
        if (indexes > 0) {
            long measured = (long) Math.min(MOST_PICOS, 1 + 1e3 * nanos / indexes);
            long before = picos.get();
            picos.set(Math.max(measured, before - (before >> DECAY_SHIFT)));
        }
    }
}
