package io.millrace.internal.limit;

/**
 * Finds how many calls to a back end should run at once: the fewest that give the best rate of successes.
 *
 * <p>It measures a round of calls, and then probes a larger or a smaller limit. If that is better it goes on the same
 * way, with a longer step if the gain was clear. If not it goes back, measures again and probes the other way. So it
 * needs no idea of the latency of an idle back end, which would go out of date.
 *
 * <p>The rate of successes comes from the calls' latency, by Little's law. A larger limit also loses if a clearly larger
 * share of calls fail under it. Failures that have nothing to do with load are alike under both, and so move nothing.
 *
 * <p>One thread at a time may call {@link #taskEnded}. Any may read the limit.
 */
public final class AdaptiveLimit {
    // Steps, and the gains that they bring, are logarithms of ratios.
    private static final double SHORTEST_STEP = Math.log(1.12);
    private static final double USUAL_STEP_UP = Math.log(1.22);
    private static final double LONGEST_STEP = Math.log(2);

    /** A larger limit is better if it gains this share of the step. Where every call helps in full, it gains all. */
    private static final double WORTHWHILE = 0.2;

    /** On the way down from the maximum, calls of the crowd before spoil each round, so a step down may seem to cost more. */
    private static final double WORTHWHILE_IN_DESCENT = 0.6;

    /** The spread of latency that is assumed until it has been measured, and the most that is waited out. */
    private static final double WIDE_SPREAD = 3;

    /** A round is exact enough when its standard error is this share of the step. That loosens as the round drags on. */
    private static final double PRECISION = 0.2;

    private static final double USUAL_ROUND_NANOS = 300e6;

    /** Differences, in standard errors: one that ends a probe early, and one that earns a longer step. */
    private static final double DECISIVE = 3;

    private static final double CLEAR = 1.5;

    /** Too low a limit costs more than too high a one, so a step down must win by this many standard errors. */
    private static final double DOUBT = 0.3;

    private static final double SLOWDOWN = Math.log(1.25);

    /** A call counts as at most so many typical ones. The rare very slow call would otherwise decide each round by chance. */
    private static final double LONGEST_CALL = 8;

    private static final int CALLS_IN_TYPICAL = 16;
    private static final int FEWEST_CALLS = 12;

    /** With a smaller share of successes there is no rate to speak of, and the limit is halved. */
    private static final double COLLAPSE = 0.1;

    // After a probe has lost, the old limit is held for so many calls for each of the probe's, or for each failure that
    // it caused.
    private static final int HOLD_A_CALL = 3;
    private static final int HOLD_A_FAILURE = 100;

    private static final long LONGEST_HOLD_NANOS = 2_000_000_000;

    /** A limit that has held nothing back for this long is out of date. */
    private static final long QUIET_NANOS = 30_000_000_000L;

    private final int min;
    private final int max;
    private volatile int limit;

    private boolean probing;
    private boolean upwards;

    /** Whether every step since the start has been down, and a success. */
    private boolean descending;

    private double stepUp;
    private double stepDown;

    /** When a call last ended while tasks waited for a permit. */
    private long heldBackAt;

    /** The calls that must end before a round begins, since they ran partly under the limit before. */
    private int settling;

    private double callsToHold;

    /** The variance of latency over the square of its mean, in past rounds. A short round can miss the slow calls. */
    private double usualSpread = WIDE_SPREAD;

    /** The moving mean of the logarithm of a success's latency. */
    private double typical = Double.NaN;

    private CallStats round = new CallStats();
    private CallStats baseline = new CallStats();

    /** Begins at {@code max}, so that a healthy back end is served from the start as a fixed limit would serve it. */
    public AdaptiveLimit(int min, int max) {
        if (min < 1 || max < min) {
            throw new IllegalArgumentException("need 1 <= min <= max, not " + min + " and " + max);
        }
        this.min = min;
        this.max = max;
        startOver();
    }

    private void startOver() {
        probing = false;
        upwards = false;
        descending = true;
        stepUp = USUAL_STEP_UP;
        stepDown = LONGEST_STEP;
        callsToHold = 0;
        baseline = new CallStats();
        moveTo(max);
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
        if (limit < max && startedAt - heldBackAt > QUIET_NANOS) {
            startOver();
        }
        heldBackAt = tasksWait ? now : heldBackAt;
        double latency = failed ? (double) (now - startedAt) : trim((double) Math.max(1, now - startedAt));
        if (running > limit || min == max) {
            return;
        }
        // A back end that refuses calls does so at once, and there is nothing to wait for.
        if (settling > 0 && !(failed && probing && upwards && baseline.failures == 0)) {
            settling--;
            return;
        }
        round.add(Math.max(1, latency), now, failed, tasksWait && running >= limit - limit / 8);
        if (round.calls < FEWEST_CALLS) {
            return;
        }
        if (!round.wasLimited()) {
            // The limit held nothing back, so the round says nothing of it. What comes next may be another load.
            round.clear();
            limit = probing && !upwards ? baseline.limit : limit;
            probing = false;
        } else if (round.successShare() < COLLAPSE && round.calls >= 2L * limit) {
            upwards = false;
            probing = false;
            moveTo(limit / 2);
        } else if (probing) {
            judgeProbe(now);
        } else if (hasSlowedDown()) {
            upwards = false;
            setStep(baseline.score() - round.score());
            probe();
        } else if (isExact(now) && (round.calls >= callsToHold || now - round.firstEndedAt >= LONGEST_HOLD_NANOS)) {
            probe();
        }
    }

    private double trim(double latency) {
        double log = Math.log(latency);
        typical = Double.isNaN(typical) ? log : typical + (log - typical) / CALLS_IN_TYPICAL;
        return Math.min(latency, LONGEST_CALL * Math.exp(typical));
    }

    /** Whether the back end does far worse than it did under the same limit. */
    private boolean hasSlowedDown() {
        return baseline.limit == limit
                && round.calls >= limit
                && baseline.score() - round.score() > SLOWDOWN + CLEAR * error();
    }

    private double error() {
        return Math.sqrt(round.variance(usualSpread) + baseline.variance(usualSpread));
    }

    private boolean isExact(long now) {
        double patience = Math.max(1, (now - round.firstEndedAt) / USUAL_ROUND_NANOS);
        return round.calls >= limit
                && round.variance(usualSpread) <= patience * Math.sqrt(patience) * Math.pow(PRECISION * step(), 2);
    }

    private void judgeProbe(long now) {
        double change = Math.log((double) limit / baseline.limit);
        double merit = change
                + round.score()
                - baseline.score()
                - (descending && !upwards ? WORTHWHILE_IN_DESCENT : WORTHWHILE) * change;
        double error = error();
        if (upwards && round.failsMoreThan(baseline)) {
            callsToHold = HOLD_A_FAILURE * round.failuresBeyond(baseline);
            goBack(step() / 3);
            return;
        }
        boolean decisive = Math.abs(merit) > DECISIVE * error && (merit < 0 || round.calls >= limit);
        if (!decisive && !isExact(now)) {
            return;
        }
        if (merit > (upwards ? 0 : DOUBT * error) || (!upwards && baseline.failsMoreThan(round))) {
            setStep(upwards || merit > CLEAR * error ? 1.5 * step() : step());
            probe();
        } else {
            callsToHold = (double) HOLD_A_CALL * round.calls;
            goBack(Math.max(upwards ? USUAL_STEP_UP : 0, step() / 2));
        }
    }

    private void setStep(double wanted) {
        double step = Math.max(SHORTEST_STEP, Math.min(LONGEST_STEP, wanted));
        stepUp = upwards ? step : stepUp;
        stepDown = upwards ? stepDown : step;
    }

    private double step() {
        return upwards ? stepUp : stepDown;
    }

    private void goBack(double nextStep) {
        setStep(nextStep);
        upwards = !upwards;
        descending = false;
        probing = false;
        moveTo(baseline.limit);
    }

    /** Makes the present round the baseline, and tries the next step. */
    private void probe() {
        usualSpread += (round.spread() - usualSpread) * round.successes() / (round.successes() + 100);
        if (limit == (upwards ? max : min)) {
            upwards = !upwards;
        }
        round.limit = limit;
        CallStats spare = baseline;
        baseline = round;
        round = spare;
        probing = true;
        long wanted = Math.round(limit * Math.exp(upwards ? stepUp : -stepDown));
        moveTo(upwards ? Math.max(limit + 1L, wanted) : Math.min(limit - 1L, wanted));
    }

    private void moveTo(long wanted) {
        limit = (int) Math.max(min, Math.min(max, wanted));
        // The more calls differ in length, the longer it takes for the mix of those under way to settle.
        settling = (int) (limit * (1 + 1.5 * Math.min(WIDE_SPREAD, usualSpread)));
        round.clear();
    }
}
