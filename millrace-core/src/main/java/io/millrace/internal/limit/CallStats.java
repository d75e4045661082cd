package io.millrace.internal.limit;

/** The calls that ended in one of {@link AdaptiveLimit}'s rounds. */
final class CallStats {
    /** The standard errors by which two shares of failures must differ. It is tested after every call, so it is high. */
    private static final double SIGNIFICANT = 3;

    int limit;
    long calls;
    long failures;
    long firstEndedAt;
    private long atLimit;
    private double nanos;
    private double nanosOfSuccesses;
    private double squares;

    void add(double latency, long now, boolean failed, boolean limitHeldBack) {
        firstEndedAt = calls == 0 ? now : firstEndedAt;
        calls++;
        failures += failed ? 1 : 0;
        atLimit += limitHeldBack ? 1 : 0;
        nanos += latency;
        nanosOfSuccesses += failed ? 0 : latency;
        squares += latency * latency;
    }

    void clear() {
        calls = 0;
        failures = 0;
        atLimit = 0;
        nanos = 0;
        nanosOfSuccesses = 0;
        squares = 0;
    }

    /** Whether the limit held tasks back for most of the round. */
    boolean wasLimited() {
        return 2 * atLimit >= calls;
    }

    /** Never zero, so that it has a logarithm. */
    double successes() {
        return Math.max(0.5, (double) (calls - failures));
    }

    double successShare() {
        return successes() / calls;
    }

    /** The logarithm of the successes that one permit gives in a unit of time. */
    double score() {
        return Math.log(successes() / nanos);
    }

    /** The variance of the score, times the successes. With no failures, that of latency over the square of its mean. */
    double spread() {
        return successes() * squares / (nanos * nanos) - 2 * nanosOfSuccesses / nanos + 1;
    }

    /** The variance of the score. */
    double variance(double leastSpread) {
        return Math.max(leastSpread, spread()) / successes();
    }

    /** How many more failed than would have at the other round's share. */
    double failuresBeyond(CallStats other) {
        return failures - (double) calls * other.failures / other.calls;
    }

    /** Whether a larger share failed than chance would explain. */
    boolean failsMoreThan(CallStats other) {
        double share = (double) (failures + other.failures) / (calls + other.calls);
        double error = Math.sqrt(share * (1 - share) * (1.0 / calls + 1.0 / other.calls));
        return failures > 2 && failuresBeyond(other) / calls > SIGNIFICANT * error;
    }
}
