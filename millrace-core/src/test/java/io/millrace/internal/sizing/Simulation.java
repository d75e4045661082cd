package io.millrace.internal.sizing;

import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntUnaryOperator;

/** Plays a load to a strategy, a sample a millisecond, with no threads and no clock. */
final class Simulation {
    static final int CORES = 4;
    static final int MAX = 256;
    private static final long MILLI = 1_000_000;

    /**
     * A load, as functions of the number of active workers.
     *
     * @param runnable how many can use a CPU
     * @param rate the tasks finished each millisecond
     * @param line what the blocked workers queue for, or null
     */
    record Load(
            IntUnaryOperator runnable, IntToDoubleFunction rate, Line.Kind line, boolean blockedTasksEnd, long queued) {
        static Load computing() {
            return new Load(active -> active, active -> CORES / 2.0, null, true, 1_000);
        }

        /** Tasks that compute for one part of their time, and sleep for the other {@code parts - 1}. */
        static Load sleeping(int parts, double millisATask) {
            int enough = CORES * parts;
            return new Load(
                    active -> active <= enough ? active / parts : active - enough + CORES,
                    active -> Math.min(active, enough) / millisATask,
                    null,
                    true,
                    1_000);
        }

        /** Tasks that all need something of which there are only a few. */
        static Load bottleneck(double rate, Line.Kind line) {
            return new Load(active -> 0, active -> rate, line, true, 1_000);
        }

        /** The same load beside a periodic task, which is all that ever ends. */
        Load withOnlyAHeartbeat() {
            return new Load(runnable, active -> 0.5, line, false, queued);
        }

        Load withQueued(long count) {
            return new Load(runnable, rate, line, blockedTasksEnd, count);
        }
    }

    private final SizingStrategy strategy;
    private long now = 1_000 * MILLI;
    private long movedAt = now;
    private double finished;
    int target = CORES;
    int peak = CORES;
    int changes;
    Decision.Cause lastCause = Decision.Cause.UNCHANGED;

    Simulation(SizingStrategy strategy) {
        this.strategy = strategy;
    }

    Simulation play(Load load, int millis) {
        for (int i = 0; i < millis; i++) {
            now += MILLI;
            int active = load.queued() > 0 ? target : 0;
            int blocked = active - load.runnable().applyAsInt(active);
            long before = (long) finished;
            finished += load.rate().applyAsDouble(active);
            movedAt = (long) finished > before && load.blockedTasksEnd() ? now : movedAt;
            List<Line> lines = load.line() == null
                    ? List.of()
                    : List.of(new Line(load.line(), blocked, now - movedAt, now - movedAt));
            Waits waits = new Waits(lines, 0, 0, now - movedAt, (long) finished > before ? MILLI : 0, 0, 0, 0);
            Decision decision = strategy.decide(new LoadSample(
                    now,
                    CORES,
                    MAX,
                    target,
                    active,
                    blocked,
                    0,
                    0,
                    load.queued(),
                    0,
                    (long) finished,
                    0,
                    waits,
                    List.of()));
            int next = Math.max(CORES, Math.min(MAX, decision.target()));
            if (next != target) {
                changes++;
                lastCause = decision.cause();
            }
            target = next;
            peak = Math.max(peak, target);
        }
        return this;
    }
}
