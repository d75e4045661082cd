package io.millrace;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * How often a task that fails is tried, and how long it waits in between. Give it to {@link Submitter#withRetry}. It is
 * immutable, so one can be shared.
 *
 * <p>Retries have a budget, so that an outage does not multiply the load. Each group has one, and the pool has one for
 * tasks in no group. It allows 100 retries at once, 10 more each second, and one more for every five recent tasks that
 * had a {@code Retry}. Past that a task skips the attempt, and asks again after its next back-off, for up to 10 s. A task is
 * never refused while no other is being retried.
 */
public final class Retry {
    private final int attempts;
    private final Duration firstBackoff;
    private final Duration longestBackoff;
    private final Predicate<Throwable> condition;
    private final boolean hasBudget;

    private Retry(
            int attempts,
            Duration firstBackoff,
            Duration longestBackoff,
            Predicate<Throwable> condition,
            boolean hasBudget) {
        this.attempts = attempts;
        this.firstBackoff = firstBackoff;
        this.longestBackoff = longestBackoff;
        this.condition = condition;
        this.hasBudget = hasBudget;
    }

    /**
     * Tries a task so many times in all, with a back-off from 100 ms to 10 s. Every {@link Exception} is retried but
     * for {@link InterruptedException} and {@link CancellationException}.
     *
     * @param attempts at least 1; the first attempt counts, so 1 means no retry
     * @return the policy
     */
    public static Retry upTo(int attempts) {
        if (attempts < 1) {
            throw new IllegalArgumentException("retry attempts is " + attempts + ", but must be at least 1");
        }
        return new Retry(attempts, Duration.ofMillis(100), Duration.ofSeconds(10), Retry::mayPass, true);
    }

    private static boolean mayPass(Throwable failure) {
        return failure instanceof Exception
                && !(failure instanceof InterruptedException || failure instanceof CancellationException);
    }

    /**
     * Sets the back-off, which doubles after each failure. The actual wait is drawn at random from between half of it
     * and all of it, so that tasks which failed together do not come back together.
     *
     * @param first the back-off after the first failure; zero or more
     * @param longest the limit to the doubling; not less than {@code first}
     * @return the changed policy
     */
    public Retry backoff(Duration first, Duration longest) {
        if (requireNonNull(first, "first").isNegative()) {
            throw new IllegalArgumentException("first backoff is " + first + ", but must not be negative");
        }
        if (requireNonNull(longest, "longest").compareTo(first) < 0) {
            throw new IllegalArgumentException(
                    "longest backoff is " + longest + ", but must not be less than the first (" + first + ")");
        }
        return new Retry(attempts, first, longest, condition, hasBudget);
    }

    /**
     * Chooses the failures that are retried, in place of the default or any choice made before.
     *
     * @param retried is given what the task threw, or a {@link java.util.concurrent.TimeoutException} after its run
     *     timeout. If it throws, the task is not retried.
     * @return the changed policy
     */
    public Retry when(Predicate<Throwable> retried) {
        return new Retry(attempts, firstBackoff, longestBackoff, requireNonNull(retried, "condition"), hasBudget);
    }

    /**
     * Gives every task all its attempts, however many others fail: for a batch in which each item matters more than the
     * load on what it calls.
     *
     * @return the changed policy
     */
    public Retry withoutBudget() {
        return new Retry(attempts, firstBackoff, longestBackoff, condition, false);
    }

    /** {@return how many times a task is tried in all} */
    public int attempts() {
        return attempts;
    }

    /** {@return the back-off after the first failure} */
    public Duration firstBackoff() {
        return firstBackoff;
    }

    /** {@return the limit to the back-off} */
    public Duration longestBackoff() {
        return longestBackoff;
    }

    /** {@return the test that a failure must pass to be retried} */
    public Predicate<Throwable> condition() {
        return condition;
    }

    /** {@return whether the budget applies} */
    public boolean hasBudget() {
        return hasBudget;
    }

    /**
     * Draws the wait before the next attempt.
     *
     * @param failures how many attempts have failed; at least 1
     * @return the wait, with jitter
     */
    public Duration delayAfter(int failures) {
        if (failures < 1) {
            throw new IllegalArgumentException("failures is " + failures + ", but must be at least 1");
        }
        long first = TimeUnit.NANOSECONDS.convert(firstBackoff);
        long backoff =
                Math.min(TimeUnit.NANOSECONDS.convert(longestBackoff), (long) Math.scalb((double) first, failures - 1));
        return Duration.ofNanos(backoff - ThreadLocalRandom.current().nextLong(backoff / 2 + 1));
    }

    @Override
    public String toString() {
        return "Retry[up to " + attempts + " attempts, backoff " + firstBackoff + " to " + longestBackoff
                + (hasBudget ? "]" : ", no budget]");
    }
}
