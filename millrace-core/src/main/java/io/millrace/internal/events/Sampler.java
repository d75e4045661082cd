package io.millrace.internal.events;

import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the tasks to time, each with a chance of one in a power of two. The chance is fixed before the draw and goes
 * with the task as its weight, so changing it brings no bias.
 *
 * <p>Up to a rate at which tasks are large enough to bear the cost, all are timed. Beyond it far fewer are, since a
 * thousand a second is plenty for a percentile. A burst halves the chance each time that it uses up an allowance, and
 * the {@code Watchdog} sets the chance from the rate.
 */
public final class Sampler {
    private static final int OFF = -1;
    private static final int TIME_ALL_UP_TO_PER_SECOND = 8_192;
    private static final int SAMPLES_PER_SECOND = 1_024;
    private static final int FIRST_ALLOWANCE = 4_096;
    private static final int LATER_ALLOWANCE = 512;
    private static final int WIDEST_MASK = (1 << 20) - 1;

    /** One less than the weight. Written under the lock; a stale read only draws with the chance of a moment ago. */
    private int mask = OFF;

    private int taken;
    private long tasksRepresented;

    /** Null unless this task is to be timed. */
    public @Nullable Timing draw() {
        int chance = mask;
        return chance == OFF || (ThreadLocalRandom.current().nextInt() & chance) != 0 ? null : take(chance + 1);
    }

    private synchronized Timing take(int weight) {
        tasksRepresented += weight;
        if (++taken >= (mask == 0 ? FIRST_ALLOWANCE : LATER_ALLOWANCE) && mask != OFF) {
            taken = 0;
            mask = Math.min(WIDEST_MASK, 2 * mask + 1);
        }
        return new Timing(weight);
    }

    public boolean isOn() {
        return mask != OFF;
    }

    /** Starts afresh, timing every task or none. */
    synchronized void reset(boolean on) {
        mask = on ? 0 : OFF;
        taken = 0;
        tasksRepresented = 0;
    }

    /** Fits the chance to the rate since the last call. */
    synchronized void adjust(long elapsedNanos) {
        if (mask != OFF) {
            double perSecond = tasksRepresented * 1e9 / Math.max(1, elapsedNanos);
            mask = 0;
            while (mask < WIDEST_MASK
                    && perSecond > Math.max(TIME_ALL_UP_TO_PER_SECOND, (mask + 1.0) * SAMPLES_PER_SECOND)) {
                mask = 2 * mask + 1;
            }
        }
        taken = 0;
        tasksRepresented = 0;
    }
}
