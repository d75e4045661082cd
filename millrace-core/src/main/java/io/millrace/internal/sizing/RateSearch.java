package io.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Seeks the smallest size that gives the best rate, by hill climbing. It measures the rate at the present size, and puts
 * a larger or a smaller one on {@link Trial}.
 *
 * <p>After a success it goes on the same way with a longer step. After a miss it goes back and turns round, and after
 * misses both ways it holds the size, for longer each time.
 */
final class RateSearch {
    private static final double SHORTEST_STEP = 1.3;
    private static final double LONG_STEP = 2;
    private static final double LONGEST_STEP_UP = 4;
    private static final double CHANGE_OF_LOAD = 1.5;
    private static final double SLOWDOWN = 2;

    /** Below this, a thread saved is not worth the throughput that a trial costs. */
    private static final int SMALLEST_SIZE_TO_TRY = 8;

    /** If a step up only lengthens a queue elsewhere, tasks slow by as much. Time limits begin at about this. */
    private static final double HARMLESS_TASK_NANOS = 750e6;

    private static final long STALE_NANOS = 20_000_000;
    private static final int MOST_BASELINE_TASKS = 2_000;
    private static final int MOST_SETTLING_LAPS = 4;
    private static final long FIRST_HOLD_NANOS = 250_000_000;
    private static final int FIRST_HOLD_TASKS = 3;
    private static final int MOST_HOLD_DOUBLINGS = 4;

    private final LapTimer laps = new LapTimer();
    private int limit;
    private boolean foundBest;

    private @Nullable Throughput baseline;
    private @Nullable Trial trial;
    private Throughput round = Throughput.NONE;
    private double taskNanos;
    private double expectedSlowdown = 1;

    /** The first laps after a change still show the size before it. */
    private boolean settling;

    private int settlingLaps;
    private int mostActive;
    private long changedAt;
    private long longestInLap;
    private long measuredAt;
    private long backlogSince;

    private @Nullable LoadSample last;

    private boolean upwards;
    private double step;
    private boolean shorterDown;
    private int misses;
    private int slowLaps;

    /** Whether tasks were ending before the size grew with no rate to show for it, as it does in a freeze. */
    private boolean afterFreeze;

    /** The most workers that should run. */
    int limit() {
        return limit;
    }

    /** Whether a larger size has been tried in vain, or a smaller one is on trial. */
    boolean isBinding() {
        return foundBest || isSteppingDown();
    }

    private boolean isSteppingDown() {
        return trial != null && !trial.upwards;
    }

    /** How long a task may take, going by the last lap and by what a step up since may have done to it; or zero. */
    long expectedTaskNanos() {
        return (long) (taskNanos * expectedSlowdown);
    }

    /** Forgets all, for a load of which nothing is known but whether its tasks have been ending. */
    void begin(LoadSample sample, boolean hadProgress) {
        limit = sample.active();
        foundBest = false;
        taskNanos = 0;
        startOver(sample, true, hadProgress);
    }

    /** Forgets the rates, after a time in which nothing moved and workers were added without proof. */
    void resume(LoadSample sample, boolean hadProgress) {
        startOver(sample, !hadProgress, hadProgress);
    }

    private void startOver(LoadSample sample, boolean up, boolean hadProgress) {
        baseline = null;
        trial = null;
        afterFreeze = hadProgress;
        upwards = up;
        step = up ? LONGEST_STEP_UP : LONG_STEP;
        misses = 0;
        slowLaps = 0;
        newRound(sample);
        settling = !up;
    }

    void restartLap(LoadSample sample) {
        laps.restart(sample);
    }

    void raiseLimit(int size) {
        limit = Math.max(limit, size);
    }

    /** Takes a sample. A careful search takes shorter steps up. */
    void observe(LoadSample sample, boolean careful) {
        boolean afterLull = followsLull(sample);
        if (afterLull && trial != null && trial.upwards) {
            // The step saw its load through. The rate over a lull is that of arrivals, and says nothing against it.
            startOver(sample, true, false);
            step = foundBest ? SHORTEST_STEP : step;
        }
        if (afterLull || !showsCapacity(sample)) {
            laps.restart(sample);
            backlogSince = sample.now();
            if (!foundBest
                    && !isSteppingDown()
                    && (upwards || !afterFreeze)
                    && sample.now() - measuredAt > STALE_NANOS + 2 * taskNanos) {
                // The backlog is gone. If it comes back, the load has changed, and the old rate is no measure for it.
                startOver(sample, true, afterFreeze);
            }
            return;
        }
        measuredAt = sample.now();
        longestInLap = Math.max(longestInLap, sample.waits().longestEnded());
        Throughput lap = laps.observe(sample);
        if (lap == null) {
            return;
        }
        taskNanos = Math.max(lap.taskNanos(), taskNanos / 2);
        expectedSlowdown = 1;
        // Starting threads takes CPU time from the tasks, so a step up is not judged until it has been made.
        settling |= trial != null && trial.upwards && sample.active() > mostActive;
        mostActive = Math.max(mostActive, sample.active());
        boolean early = settling;
        // A change shifts the mix of short and long tasks that are under way, until the long ones end.
        settling &= ++settlingLaps < MOST_SETTLING_LAPS && sample.now() - changedAt < longestInLap / 2;
        longestInLap = 0;
        if (!early && hasSlowedDown(lap)) {
            startOver(sample, true, false);
            tryStep(sample, lap, careful ? LONG_STEP : LONGEST_STEP_UP, LONG_STEP);
        } else if (trial != null) {
            applyVerdict(trial, trial.judge(lap, early), sample, careful);
        } else if (!early) {
            hold(sample, lap, careful);
        }
    }

    /** Whether the work had run out before this sample. Samples stop soon after nothing waits, so a lull may show only as a gap. */
    private boolean followsLull(LoadSample sample) {
        LoadSample before = last;
        last = sample;
        return before != null
                && before.queued() == 0
                && (before.blocked() == 0 || sample.now() - before.now() > STALE_NANOS);
    }

    /** Whether tasks take far longer than they did, in a second lap running, although the pool is no larger. */
    private boolean hasSlowedDown(Throughput lap) {
        Throughput before = baseline;
        boolean slow = before != null
                && (trial == null || !trial.upwards)
                && Math.log(lap.taskNanos() / before.taskNanos()) > Math.log(SLOWDOWN) + lap.errorAgainst(before);
        slowLaps = slow ? slowLaps + 1 : 0;
        return slowLaps >= 2;
    }

    /**
     * With no backlog, the rate is that of arrivals. A step up that took in the whole backlog is still judged, and so is
     * the size that a freeze has left.
     */
    private boolean showsCapacity(LoadSample sample) {
        if (isSteppingDown() && settlingLaps == 0 && sample.active() > Trial.LEAST_CHANGE * limit + 1) {
            return false;
        }
        if (trial != null && trial.upwards && sample.active() > trial.formerLimit) {
            return true;
        }
        return sample.queued() > 0 || (baseline == null && !upwards);
    }

    private void hold(LoadSample sample, Throughput lap, boolean careful) {
        round = round.plus(lap);
        Throughput before = baseline;
        if (before != null && !round.isComplete()) {
            return;
        }
        boolean changed = before != null && hasChanged(before, round);
        Throughput measured =
                before == null || changed || before.tasks() > MOST_BASELINE_TASKS ? round : before.plus(round);
        baseline = measured;
        round = Throughput.NONE;
        if (changed && misses > 1) {
            misses = 0;
            upwards = true;
        }
        // Under steady traffic a brief backlog comes and goes, and a smaller size would make a long one of it.
        boolean mayStep = upwards || afterFreeze || foundBest || sample.now() - backlogSince >= FIRST_HOLD_NANOS;
        if (mayStep && sample.now() - changedAt >= holdNanos()) {
            tryStep(sample, measured, careful ? LONG_STEP : LONGEST_STEP_UP, SHORTEST_STEP);
        }
    }

    private static boolean hasChanged(Throughput before, Throughput after) {
        double change = Math.abs(Math.log(after.taskNanos() / before.taskNanos()));
        return change > Math.log(CHANGE_OF_LOAD) + after.errorAgainst(before);
    }

    private double holdNanos() {
        return misses < 2 ? 0 : Math.max(FIRST_HOLD_NANOS, FIRST_HOLD_TASKS * taskNanos) * (1 << (misses - 2));
    }

    /** Takes the next step. One upwards is at most {@code longest}, and may be {@code safe} however slow tasks are. */
    private void tryStep(LoadSample sample, Throughput from, double longest, double safe) {
        baseline = from;
        int size = (int) Math.round(from.size());
        int present = Math.max(size, sample.active());
        int smallest = Math.max(sample.base(), SMALLEST_SIZE_TO_TRY);
        if (upwards && Trial.LEAST_CHANGE * present > sample.max()) {
            limit = sample.max();
            upwards = false;
            if (!afterFreeze) {
                changeDirection(sample, false, Math.max(1, misses) + 1);
                return;
            }
        }
        if (upwards) {
            step = Math.min(step, Math.min(longest, Math.max(safe, HARMLESS_TASK_NANOS / from.taskNanos())));
            trial = new Trial(from, true, Math.min(Math.max(limit, size), present));
            limit = Math.min(sample.max(), Math.max(limit, (int) Math.ceil(size * step)));
            expectedSlowdown = step * step;
        } else if (size > smallest) {
            step = Math.min(step, LONG_STEP);
            trial = new Trial(from, false, Math.max(limit, size));
            limit = Math.max(smallest, Math.min(size - 1, (int) Math.round(size / step)));
        } else {
            changeDirection(sample, true, Math.max(1, misses) + 1);
            return;
        }
        newRound(sample);
    }

    private void applyVerdict(Trial ended, Trial.Verdict verdict, LoadSample sample, boolean careful) {
        switch (verdict) {
            case OPEN -> {}
            case BETTER -> {
                foundBest |= !upwards;
                afterFreeze &= !upwards;
                trial = null;
                misses = 0;
                step *= step;
                tryStep(sample, ended.seen(), careful ? LONG_STEP : LONGEST_STEP_UP, LONG_STEP);
            }
            case WORSE -> {
                if (upwards && onlyKeepsUp(ended, sample)) {
                    changeDirection(sample, true, misses);
                } else {
                    foundBest |= upwards;
                    revert(sample, ended);
                }
            }
            case UNTRIED -> {
                limit = upwards && !foundBest ? limit : ended.formerLimit;
                // If the cores hold the size, there is no sign of crowding, and a step down can wait.
                changeDirection(sample, !upwards, Math.max(upwards && !foundBest ? 3 : 1, misses) + 1);
            }
        }
    }

    /**
     * Whether a step up has cleared the backlog, so that its rate is that of arrivals and says nothing against it. That
     * is not so if the backlog has only moved into the back end, with far more workers in far slower tasks.
     */
    private boolean onlyKeepsUp(Trial ended, LoadSample sample) {
        boolean moved = ended.seen().size() >= LONG_STEP * ended.formerLimit && ended.slowdown() >= SLOWDOWN;
        return sample.queued() <= sample.active() / 2 && !moved;
    }

    private void revert(LoadSample sample, Trial ended) {
        limit = ended.formerLimit;
        // The rates after a freeze mislead, so the first step down from there gets a second chance.
        boolean again = afterFreeze && !upwards && !foundBest;
        changeDirection(sample, !upwards && !again, misses + 1);
        step = again ? LONG_STEP : step;
        afterFreeze = false;
    }

    private void changeDirection(LoadSample sample, boolean up, int missesInARow) {
        trial = null;
        upwards = up;
        // Noise can hide the effect of a short step, so every other step down is longer.
        shorterDown ^= !up;
        step = !up && !shorterDown ? SHORTEST_STEP * SHORTEST_STEP : SHORTEST_STEP;
        misses = Math.min(missesInARow, 2 + MOST_HOLD_DOUBLINGS);
        newRound(sample);
    }

    private void newRound(LoadSample sample) {
        round = Throughput.NONE;
        settling = true;
        settlingLaps = 0;
        mostActive = 0;
        changedAt = sample.now();
        laps.restart(sample);
    }
}
