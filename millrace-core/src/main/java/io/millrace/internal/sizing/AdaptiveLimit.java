package io.millrace.internal.sizing;

/**
 * Finds how many calls to a back end should run at once: the fewest that give the best rate of successes.
 *
 * <p>It climbs a hill without end. It measures a round of calls, moves the limit a step, and measures again. It goes up
 * if the larger of the two limits was clearly better, and otherwise down. Steps lengthen while the direction holds. So
 * it needs no idea of the latency of an idle back end, which would go out of date.
 *
 * <p>The rate comes from the calls' latency, by Little's law, and is marked down by the share that fail. Failures that
 * have nothing to do with load mark every round down alike, and so move nothing.
 *
 * <p>One thread at a time may call {@link #taskEnded}. Any may read the limit.
 */
public final class AdaptiveLimit {
    // Steps, and the gains that they bring, are logarithms of ratios.
    private static final double SHORTEST_STEP = Math.log(1.2);
    private static final double LONGEST_STEP = Math.log(2);

    /** A larger limit is better if it gains this share of the step. Where every call helps in full, it gains all. */
    private static final double WORTHWHILE = 0.25;

    /** A round is exact enough when its standard error is this share of the step. */
    private static final double PRECISION = 0.25;

    /** A difference of so many standard errors ends a round early. */
    private static final double CLEAR = 4;

    private static final int FEWEST_CALLS = 16;
    private static final long LONGEST_ROUND_NANOS = 1_000_000_000;

    /** After a step up has caused failures, so many calls for each of them run before the next step. */
    private static final int CALLS_A_FAILURE = 100;

    private final int min;
    private final int max;
    private volatile int limit;

    private boolean upwards = true;
    private double step = LONGEST_STEP;
    private int stepsThisWay = 2;

    /** The calls that must end before a round begins, since they ran partly under the limit before. */
    private int settling;

    private double callsToHold;
    private Round round = new Round();
    private Round previous = new Round();

    /** Begins at {@code min}. */
    public AdaptiveLimit(int min, int max) {
        if (min < 1 || max < min) {
            throw new IllegalArgumentException("need 1 <= min <= max, not " + min + " and " + max);
        }
        this.min = min;
        this.max = max;
        limit = min;
    }

    /** How many calls may run at once. */
    public int limit() {
        return limit;
    }

    /**
     * Takes the end of a call. Times are in nanoseconds.
     *
     * @param running the calls under way, this one included
     * @param tasksWait whether any wait for a permit
     */
    public void taskEnded(long startedAt, long now, boolean failed, int running, boolean tasksWait) {
        if (running > limit || min == max) {
            return;
        }
        if (settling > 0) {
            settling--;
            return;
        }
        round.add(startedAt, now, failed, tasksWait && running >= limit - limit / 8);
        if (round.calls < Math.max(FEWEST_CALLS, limit)) {
            return;
        }
        if (!round.wasLimited()) {
            // The limit held nothing back, so the round says nothing of it. What comes next may be another load.
            round.clear();
            previous.clear();
        } else if (isRoundOver(now)) {
            move();
        }
    }

    private boolean isRoundOver(long now) {
        if (now - round.firstEndedAt >= LONGEST_ROUND_NANOS) {
            return true;
        }
        if (round.calls < callsToHold) {
            return false;
        }
        double variance = round.variance();
        return variance <= Math.pow(PRECISION * step, 2)
                || (previous.calls > 0 && Math.pow(merit(), 2) > CLEAR * CLEAR * (variance + previous.variance()));
    }

    /** Positive if this round's limit is better than the previous one's. */
    private double merit() {
        double change = Math.log((double) limit / previous.limit);
        return change + round.score() - previous.score() - WORTHWHILE * change;
    }

    private void move() {
        boolean compared = previous.calls > 0 && previous.limit != limit;
        boolean turns = (compared && merit() < 0) || limit == (upwards ? max : min);
        callsToHold = compared && turns && upwards ? CALLS_A_FAILURE * round.failuresBeyond(previous) : 0;
        if (turns) {
            upwards = !upwards;
            stepsThisWay = 0;
            step = Math.max(SHORTEST_STEP, step / 2);
        } else if (++stepsThisWay >= 2) {
            step = Math.min(LONGEST_STEP, step * 1.5);
        }
        round.limit = limit;
        Round spare = previous;
        previous = round;
        round = spare;
        round.clear();

        double wanted = limit * Math.exp(upwards ? step : -step);
        long next = upwards ? Math.max(limit + 1L, Math.round(wanted)) : Math.min(limit - 1L, Math.round(wanted));
        limit = (int) Math.max(min, Math.min(max, next));
        settling = limit;
    }

    /** The calls that ended under one limit. */
    private static final class Round {
        int limit;
        long calls;
        long firstEndedAt;
        private long failures;
        private long limited;
        private double nanos;
        private double squares;

        void add(long startedAt, long now, boolean failed, boolean atLimit) {
            double latency = (double) Math.max(1, now - startedAt);
            firstEndedAt = calls == 0 ? now : firstEndedAt;
            calls++;
            failures += failed ? 1 : 0;
            limited += atLimit ? 1 : 0;
            nanos += latency;
            squares += latency * latency;
        }

        void clear() {
            calls = 0;
            failures = 0;
            limited = 0;
            nanos = 0;
            squares = 0;
        }

        boolean wasLimited() {
            return 2 * limited >= calls;
        }

        /** Never zero, so that it has a logarithm. */
        private double successShare() {
            return Math.max(0.5, (double) (calls - failures)) / calls;
        }

        /** The logarithm of the successes that one permit gives in a unit of time, times their share of the calls. */
        double score() {
            return Math.log(successShare() * successShare() * calls / nanos);
        }

        /** The variance of the score. */
        double variance() {
            double ofLatency = squares * calls / (nanos * nanos) - 1;
            return (ofLatency + 4 * (1 - successShare()) / successShare()) / calls;
        }

        double failuresBeyond(Round other) {
            return Math.max(0, calls * (other.successShare() - successShare()));
        }
    }
}
