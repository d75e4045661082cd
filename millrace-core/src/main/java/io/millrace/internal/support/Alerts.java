package io.millrace.internal.support;

import io.millrace.internal.queue.PaddedLong;

/**
 * A rarely written {@code long} of flags, which a worker reads before each task. While it is zero, the worker looks at
 * nothing but its own deque and the {@code NORMAL} lane, so a feature that is not in use costs nothing.
 */
public final class Alerts extends PaddedLong {
    /** A HIGH task has been submitted. Never cleared, since clearing would race with the next one. */
    public static final long HIGH_IN_USE = 1;

    /** Some tasks have waited past the aging time. */
    public static final long AGED = 1 << 1;

    /** More workers are awake than may run, so only urgent work is started. */
    public static final long SURPLUS = 1 << 2;

    /** So many are awake that not even urgent work is started. */
    public static final long EXCESS = 1 << 3;

    public static final long PAUSED = 1 << 4;
    public static final long STOPPED = 1 << 5;

    /** The pool was stopped with an interrupt, which a task that slips through must get too. */
    static final long INTERRUPTING = 1 << 6;

    /** A NORMAL timer may be due. */
    public static final long TIMER_DUE = 1 << 7;

    /** A group that runs on workers has tasks, or has just had. */
    public static final long GROUPS_IN_USE = 1 << 8;

    public static final long HALTED = EXCESS | PAUSED | STOPPED;

    @SuppressWarnings("unused")
    private long q0, q1, q2, q3, q4, q5, q6, q7;

    public boolean has(long alert) {
        return (get() & alert) != 0;
    }

    /** Writes only if that changes the word, since a write takes its cache line from every worker. */
    public void set(long alert, boolean on) {
        if (on && (get() & alert) != alert) {
            setBits(alert);
        } else if (!on && has(alert)) {
            clearBits(alert);
        }
    }
}
