package io.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Seeks the smallest size that gives the best rate, by hill climbing. It measures the rate at the present size, tries a
 * larger or a smaller one, and keeps that if it is better. A larger size is better only if the rate rises by the fifth
 * root of the step, and a smaller one unless it falls by that.
 *
 * <p>After a success it goes on the same way with a longer step. After a miss it goes back and turns round, and after
 * misses both ways it holds the size, for longer each time.
 */
final class RateSearch {
    private static final double WORTHWHILE_ELASTICITY = 0.2;
    private static final double SHORTEST_STEP = 1.3;
    private static final double LONGEST_STEP_UP = 4;
    private static final double LONGEST_STEP_DOWN = 2;
    private static final double LEAST_CHANGE = 1.1;
    private static final double CHANGE_OF_LOAD = 1.5;

    /** If a step up only lengthens a queue elsewhere, tasks slow by as much. Time limits begin at about this. */
    private static final double HARMLESS_TASK_NANOS = 750e6;

    private static final long SHORTEST_ROUND_NANOS = 50_000_000;
    private static final long LONG_ROUND_NANOS = 1_000_000_000;
    private static final int FEWEST_TASKS = 24;
    private static final int AMPLE_TASKS = 400;
    private static final long FIRST_HOLD_NANOS = 250_000_000;
    private static final int MOST_HOLD_DOUBLINGS = 4;

    private final LapTimer laps = new LapTimer();
    private int limit;
    private boolean found;

    private @Nullable Throughput baseline;
    private Throughput round = Throughput.NONE;
    private double taskNanos;

    /** The first lap after a change still shows the size before it. */
    private boolean settling;

    private boolean trying;
    private boolean upwards;
    private double step;
    private int limitBeforeTrial;
    private int misses;
    private long heldSince;

    /** The most workers that should run. */
    int limit() {
        return limit;
    }

    /** Whether a larger size has been tried in vain, or a smaller one is on trial. */
    boolean isBinding() {
        return found || (trying && !upwards);
    }

    /** The mean time of a task in the last lap, or zero. */
    long taskNanos() {
        return (long) taskNanos;
    }

    /** Forgets all, for a load of which nothing is known. */
    void begin(LoadSample sample) {
        limit = sample.active();
        found = false;
        taskNanos = 0;
        startOver(sample, true, LONGEST_STEP_UP);
        settling = false;
    }

    /** Forgets the rates, after a time in which nothing moved and workers were added without proof. */
    void resume(LoadSample sample, boolean suspectsFreeze) {
        startOver(sample, !suspectsFreeze, suspectsFreeze ? LONGEST_STEP_DOWN : LONGEST_STEP_UP);
        settling = suspectsFreeze;
    }

    private void startOver(LoadSample sample, boolean up, double firstStep) {
        baseline = null;
        trying = false;
        upwards = up;
        step = firstStep;
        misses = 0;
        newRound(sample);
    }

    void raiseLimit(int size) {
        limit = Math.max(limit, size);
    }

    /** Takes a standstill as the answer to a step down. */
    void abandonStepDown(LoadSample sample) {
        if (trying && !upwards) {
            miss(sample);
        }
    }

    /** Takes a sample. A careful search takes shorter steps up. */
    void observe(LoadSample sample, boolean careful) {
        if (!showsCapacity(sample)) {
            laps.restart(sample);
            return;
        }
        Throughput lap = laps.observe(sample);
        if (lap == null) {
            return;
        }
        taskNanos = lap.taskNanos();
        Throughput before = baseline;
        if (trying && before != null) {
            judge(sample, before, lap, careful);
        } else if (settling) {
            settling = false;
        } else {
            hold(sample, lap, careful);
        }
    }

    /** With no backlog, the rate is that of arrivals. A step up that took in the whole backlog is still judged. */
    private boolean showsCapacity(LoadSample sample) {
        if (trying && !upwards && round.tasks() == 0 && settling && sample.active() > LEAST_CHANGE * limit + 1) {
            return false;
        }
        return sample.queued() > 0 || (trying && upwards && sample.active() > limitBeforeTrial);
    }

    private void hold(LoadSample sample, Throughput lap, boolean careful) {
        round = round.plus(lap);
        Throughput before = baseline;
        boolean first = before == null && misses == 0;
        if (!first && !isComplete(round)) {
            return;
        }
        baseline = round;
        if (before != null && misses > 1 && hasChanged(before, round)) {
            misses = 0;
            upwards = true;
        }
        if (sample.now() - heldSince >= holdNanos()) {
            tryStep(sample, round, careful);
        } else {
            round = Throughput.NONE;
        }
    }

    private static boolean hasChanged(Throughput before, Throughput after) {
        double change = Math.abs(Math.log(after.taskNanos() / before.taskNanos()));
        return change > Math.log(CHANGE_OF_LOAD) + error(before, after);
    }

    private double holdNanos() {
        if (misses < 2) {
            return 0;
        }
        return Math.max(FIRST_HOLD_NANOS, 3 * taskNanos) * (1 << Math.min(misses - 2, MOST_HOLD_DOUBLINGS));
    }

    private void tryStep(LoadSample sample, Throughput from, boolean careful) {
        baseline = from;
        int size = (int) Math.round(from.size());
        if (upwards ? size >= sample.max() : size <= sample.base()) {
            turnAndHold(sample);
            return;
        }
        limitBeforeTrial = Math.min(Math.max(limit, size), Math.max(size, sample.active()));
        if (upwards) {
            double harmless = Math.max(misses < 0 ? 2 : SHORTEST_STEP, HARMLESS_TASK_NANOS / from.taskNanos());
            step = Math.min(step, Math.min(harmless, careful ? 2 : LONGEST_STEP_UP));
            limit = Math.min(sample.max(), Math.max(limit, (int) Math.ceil(size * step)));
        } else {
            step = Math.min(step, LONGEST_STEP_DOWN);
            limitBeforeTrial = Math.max(limit, size);
            limit = Math.max(sample.base(), Math.min(size - 1, (int) Math.round(size / step)));
        }
        trying = true;
        newRound(sample);
    }

    private void judge(LoadSample sample, Throughput before, Throughput lap, boolean careful) {
        boolean early = settling;
        settling = false;
        Throughput seen = early ? lap : round.plus(lap);
        round = early ? Throughput.NONE : seen;
        double change = Math.log(seen.size() / before.size());
        double merit = Math.log(seen.rate() / before.rate()) - WORTHWHILE_ELASTICITY * change;
        boolean tried = (upwards ? change : -change) >= Math.log(LEAST_CHANGE);
        boolean clear = tried && Math.abs(merit) > 2 * error(before, seen);
        // An early lap understates a step up, so a clear gain needs no more proof.
        boolean quickGain = upwards && clear && merit > 0;
        if (!quickGain && (early || !(isComplete(seen) || (clear && seen.nanos() >= SHORTEST_ROUND_NANOS)))) {
            return;
        }
        if (!tried) {
            // Something else holds the size: the cores, a line, a shortage or the minimum.
            limit = upwards && !found ? limit : limitBeforeTrial;
            turnAndHold(sample);
        } else if (merit > 0) {
            found |= !upwards;
            trying = false;
            misses = -1;
            step *= step;
            tryStep(sample, seen, careful);
        } else {
            found |= upwards;
            miss(sample);
        }
    }

    private void miss(LoadSample sample) {
        limit = limitBeforeTrial;
        turn(sample, Math.max(0, misses) + 1);
    }

    private void turnAndHold(LoadSample sample) {
        turn(sample, Math.max(1, misses) + 1);
    }

    private void turn(LoadSample sample, int missesInARow) {
        trying = false;
        upwards = !upwards;
        step = SHORTEST_STEP;
        misses = Math.min(missesInARow, 2 + MOST_HOLD_DOUBLINGS);
        heldSince = sample.now();
        newRound(sample);
    }

    private void newRound(LoadSample sample) {
        round = Throughput.NONE;
        settling = true;
        laps.restart(sample);
    }

    private static boolean isComplete(Throughput seen) {
        return seen.tasks() >= AMPLE_TASKS
                ? seen.nanos() >= SHORTEST_ROUND_NANOS
                : seen.tasks() >= FEWEST_TASKS && seen.nanos() >= LONG_ROUND_NANOS;
    }

    /** Counts of random events stray by about their square root. */
    private static double error(Throughput one, Throughput other) {
        return Math.sqrt(1 / one.tasks() + 1 / other.tasks());
    }
}
