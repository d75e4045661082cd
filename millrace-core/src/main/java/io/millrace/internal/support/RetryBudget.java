package io.millrace.internal.support;

import java.util.concurrent.atomic.LongAdder;

/**
 * Limits the retries of one pool or group to a reserve, and a share of its recent first attempts. Both what was earned
 * and what was spent fade with time. It reads no clock, and any thread may call any method.
 */
public final class RetryBudget {
    private static final double RESERVE = 100;
    private static final double SHARE = 0.2;
    private static final double FADE_NANOS = 10e9;
    private static final long WARNING_GAP_NANOS = 60_000_000_000L;

    /** Since the last request. Tasks that succeed touch nothing else. */
    private final LongAdder firstAttempts = new LongAdder();

    // Guarded by this object.
    private double balance;
    private long updatedAt;
    private long quietUntil;
    private int retrying;

    public void countFirstAttempt() {
        firstAttempts.increment();
    }

    /**
     * Asks for one retry. A task that is the only one to be retried is never refused: it multiplies no load. A task that
     * is granted its first retry must call {@link #leave} when it ends.
     *
     * @param now nanoseconds since the pool began
     */
    public synchronized boolean tryRetry(boolean firstRetry, long now) {
        boolean granted = trySpend(now) || retrying == (firstRetry ? 0 : 1);
        retrying += granted && firstRetry ? 1 : 0;
        return granted;
    }

    /** A retry that has succeeded was no waste, and is paid back. It also refills the reserve, since the outage may be over. */
    public synchronized void leave(boolean succeeded) {
        retrying--;
        if (succeeded) {
            balance = Math.max(balance + 1, Math.min(0, balance + 2));
        }
    }

    /** Takes one retry from the budget, if there is one. */
    public synchronized boolean trySpend(long now) {
        double fades = Math.max(0, now - updatedAt) / FADE_NANOS;
        updatedAt = Math.max(now, updatedAt);
        // The first attempts are taken to have come evenly since the last request.
        balance = balance * Math.exp(-fades) + SHARE * firstAttempts.sumThenReset() / Math.max(1, fades);
        boolean enough = balance + RESERVE >= 1;
        balance -= enough ? 1 : 0;
        return enough;
    }

    /** Whether a refusal should be logged: the first is, and then one a minute. */
    public synchronized boolean shouldWarn(long now) {
        boolean due = now >= quietUntil;
        quietUntil = due ? now + WARNING_GAP_NANOS : quietUntil;
        return due;
    }
}
