package io.millrace.stress.chaos;

import io.millrace.Retry;
import io.millrace.Submitter;
import java.time.Duration;

/** A retry policy as the ledger knows it. */
record Retrying(int attempts, Duration backoff, boolean hasBudget) {
    static final Retrying NEVER = new Retrying(1, Duration.ZERO, false);

    static Retrying any(Dice dice) {
        return new Retrying(2 + dice.below(3), dice.oneIn(3) ? Duration.ZERO : dice.moment(), dice.oneIn(3));
    }

    boolean isOn() {
        return attempts > 1;
    }

    Submitter applyTo(Submitter view) {
        Retry retry = Retry.upTo(attempts).backoff(backoff, backoff);
        return !isOn() ? view : view.withRetry(hasBudget ? retry : retry.withoutBudget());
    }

    /** Jitter takes off up to half. */
    long leastWaitNanos() {
        return backoff.toNanos() / 2;
    }
}
