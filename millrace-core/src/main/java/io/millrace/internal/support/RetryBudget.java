package io.millrace.internal.support;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Limits the retries of one pool or group to a reserve, and a share of its recent first attempts. Both what was earned
 * and what was spent fade with time. It reads no clock, and any thread may call any method.
 *
 * <p>A tenant's only failing task may draw on a second reserve, so that one tenant's failures leave the others their retries.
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
    private double secondBalance;
    private long updatedAt;
    private long quietUntil;
    private int retrying;

    /** By the tenant's hash, so that no user code runs under the lock. */
    private Map<Integer, Integer> retryingOfTenant = new HashMap<>();

    public void countFirstAttempt() {
        firstAttempts.increment();
    }

    /** Counts a task that has failed and wants a retry. It must call {@link #leave} when it ends. */
    public synchronized void enter(@Nullable Integer tenant) {
        if (tenant != null) {
            retryingOfTenant.merge(tenant, 1, Integer::sum);
        }
        retrying++;
    }

    /**
     * Asks for one retry, for a task that has entered. The only such task is never refused: it multiplies no load.
     *
     * @param now nanoseconds since the pool began
     */
    public synchronized boolean tryRetry(@Nullable Integer tenant, long now) {
        if (trySpend(now) || retrying == 1) {
            return true;
        }
        boolean spare = tenant != null && retryingOfTenant.getOrDefault(tenant, 0) == 1 && secondBalance + RESERVE >= 1;
        secondBalance -= spare ? 1 : 0;
        return spare;
    }

    /** A retry that has succeeded was no waste, and is paid back. It also refills the reserves, since the outage may be over. */
    public synchronized void leave(@Nullable Integer tenant, boolean succeeded) {
        retrying--;
        if (tenant != null) {
            retryingOfTenant.computeIfPresent(tenant, (same, count) -> count == 1 ? null : count - 1);
            if (retryingOfTenant.isEmpty()) {
                retryingOfTenant = new HashMap<>(); // A hash table never shrinks by itself.
            }
        }
        if (succeeded) {
            balance = Math.max(balance + 1, Math.min(0, balance + 2));
            secondBalance = Math.min(0, secondBalance + 1);
        }
    }

    /** Takes one retry from the budget, if there is one. */
    public synchronized boolean trySpend(long now) {
        double fades = Math.max(0, now - updatedAt) / FADE_NANOS;
        updatedAt = Math.max(now, updatedAt);
        secondBalance *= Math.exp(-fades);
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
