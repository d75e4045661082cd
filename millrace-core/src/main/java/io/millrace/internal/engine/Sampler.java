package io.millrace.internal.engine;

import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the tasks to time, each with a chance of one in a power of two. The chance is fixed before the draw and goes
 * with the task as its weight, so changing it brings no bias.
 *
 * <p>A burst halves the chance each time that it uses up an allowance. The {@link Watchdog} sets it from the rate.
 */
final class Sampler {
    private static final int OFF = -1;
    private static final int MOST_A_SECOND = 8_192;
    private static final int ALLOWANCE = 4_096;
    private static final int WIDEST_MASK = (1 << 20) - 1;

    /** One less than the weight. Written under the lock; a stale read only draws with the chance of a moment ago. */
    private int mask = OFF;

    private int taken;
    private long tasksStoodFor;

    /** Null unless this task is to be timed. */
    @Nullable
    Timing draw() {
        int chance = mask;
        return chance == OFF || (ThreadLocalRandom.current().nextInt() & chance) != 0 ? null : take(chance + 1);
    }

    private synchronized Timing take(int weight) {
        tasksStoodFor += weight;
        if (++taken >= ALLOWANCE && mask != OFF) {
            taken = 0;
            mask = Math.min(WIDEST_MASK, 2 * mask + 1);
        }
        return new Timing(weight);
    }

    boolean isOn() {
        return mask != OFF;
    }

    /** Starts afresh, timing every task or none. */
    synchronized void reset(boolean on) {
        mask = on ? 0 : OFF;
        taken = 0;
        tasksStoodFor = 0;
    }

    /** Fits the chance to the rate since the last call. */
    synchronized void adjust(long elapsedNanos) {
        if (mask != OFF) {
            double perSecond = tasksStoodFor * 1e9 / Math.max(1, elapsedNanos);
            mask = 0;
            while (mask < WIDEST_MASK && perSecond > (double) MOST_A_SECOND * (mask + 1)) {
                mask = 2 * mask + 1;
            }
        }
        taken = 0;
        tasksStoodFor = 0;
    }
}
