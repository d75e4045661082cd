package io.millrace.internal.limit;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How many tasks a group may run now: what its settings say, what an {@link AdaptiveLimit} has found, or what the sizing allows
 * it. Any thread may read it. Changes need the group's lock.
 */
public final class GroupLimit {
    public static final int NONE = Integer.MAX_VALUE;

    private volatile int current;

    /** The most workers that the sizing allows, while the group is sized apart from the pool. */
    private volatile int workers = NONE;

    private int most;
    private OptionalInt least = OptionalInt.empty();
    private boolean followsSizing;
    private @Nullable AdaptiveLimit adaptive;

    /** With a minimum it adapts, and keeps what it has learnt unless the range has changed. */
    public void set(OptionalInt minimum, int maximum, boolean followSizing) {
        if (!minimum.equals(least) || maximum != most) {
            adaptive = minimum.isEmpty() ? null : new AdaptiveLimit(minimum.getAsInt(), maximum);
        }
        least = minimum;
        most = maximum;
        followsSizing = followSizing;
        update();
    }

    public void setWorkers(int allowed) {
        workers = allowed;
        update();
    }

    /** See {@link AdaptiveLimit#taskEnded}. */
    public void taskEnded(long startedAt, long now, boolean failed, int running, boolean othersWait) {
        if (adaptive != null) {
            adaptive.taskEnded(startedAt, now, failed, running, othersWait);
            update();
        }
    }

    private void update() {
        current = adaptive != null ? adaptive.limit() : followsSizing ? Math.min(most, workers) : most;
    }

    public int current() {
        return current;
    }

    public int workers() {
        return workers;
    }

    /** Needs the group's lock. */
    public boolean adapts() {
        return adaptive != null;
    }
}
