package io.millrace.internal.sizing;

import org.jspecify.annotations.Nullable;

/**
 * Measures throughput in laps, in each of which every worker ends a whole number of tasks on average. Tasks of equal
 * length end in waves, so a stretch of fixed length would catch a wave too many or too few. A lap cannot.
 */
final class LapTimer {
    private static final int FEWEST_TASKS = 12;
    private static final long SHORTEST_NANOS = 4_000_000;

    private long lastAt;
    private long lastFinished;
    private Throughput lap = Throughput.NONE;
    private long progressAt;

    void restart(LoadSample sample) {
        lastAt = sample.now();
        lastFinished = sample.finished();
        lap = Throughput.NONE;
    }

    /** Gives the lap that has ended since the last sample, if one has. */
    @Nullable
    Throughput observe(LoadSample sample) {
        double nanos = (double) (sample.now() - lastAt);
        double tasks = (double) (sample.finished() - lastFinished);
        lastAt = sample.now();
        lastFinished = sample.finished();
        progressAt = sample.waits().hasProgress() || sample.blocked() == 0 ? lastAt : progressAt;
        // A lap that only a heartbeat has filled says nothing of the blocked tasks.
        boolean progress = lastAt - progressAt <= lap.nanos() / 2;
        int workers = Math.max(1, sample.active());
        double goal = Math.floor((lap.tasks() + tasks) / workers) * workers;
        if (goal <= lap.tasks() || goal < FEWEST_TASKS || lap.nanos() + nanos < SHORTEST_NANOS || !progress) {
            lap = lap.plus(new Throughput(tasks, nanos, nanos * workers));
            return null;
        }
        double inside = nanos * (goal - lap.tasks()) / tasks;
        Throughput ended = new Throughput(goal, lap.nanos() + inside, lap.workerNanos() + inside * workers);
        lap = new Throughput(lap.tasks() + tasks - goal, nanos - inside, (nanos - inside) * workers);
        return ended;
    }
}
