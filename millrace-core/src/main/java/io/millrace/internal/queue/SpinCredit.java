package io.millrace.internal.queue;

/**
 * Makes one thread's spinning pay for itself. Only that thread calls it.
 *
 * <p>Spinning spends credit. A spin that finds work earns what the park would have cost, and a park earns a little of
 * that. So at any rate of work, spinning costs little more CPU than parking each time would have. After a failure the
 * thread does not spin until it has saved up for a full one: that is long enough for a caller that had parked to wake
 * and submit again, which is how two threads get back to a hand-over in which neither parks.
 *
 * <p>A long run of tasks earns a little for each. Under a flood that pays for never parking, and so spares the submitter
 * a wake-up for every few dozen tasks.
 */
public final class SpinCredit {
    /** About the least CPU time that a thread spends on parking and being woken. */
    static final long PARK_NANOS = 2_500;

    public static final long LONGEST_SPIN_NANOS = 30_000;

    private static final long ALLOWANCE_NANOS = PARK_NANOS / 25;
    private static final long MOST_SAVED_NANOS = 8 * LONGEST_SPIN_NANOS;

    private static final int SHORTEST_RUN = 16;

    /** Less than a queue with a lock spends on one task. */
    private static final long TASK_NANOS = 150;

    private long credit;
    private boolean lastFoundWork;

    /** How long the next spin may last; zero if the thread is to park at once. */
    public long budget() {
        return credit >= LONGEST_SPIN_NANOS ? LONGEST_SPIN_NANOS : lastFoundWork ? credit : 0;
    }

    /** Records the tasks that were run one after another since the last spin. Returns whether they look like a flood. */
    public boolean ran(long tasks) {
        if (tasks < SHORTEST_RUN) {
            return false;
        }
        settle(tasks * TASK_NANOS, 0);
        return true;
    }

    /** Records a spin that found work. */
    public void foundWorkAfter(long spunNanos) {
        settle(PARK_NANOS, spunNanos);
        lastFoundWork = true;
    }

    /** Records a park, and the spin before it. */
    public void parksAfter(long spunNanos) {
        settle(ALLOWANCE_NANOS, spunNanos);
        lastFoundWork = false;
    }

    private void settle(long earned, long spunNanos) {
        // Time beyond the budget was spent without a CPU.
        credit = Math.min(MOST_SAVED_NANOS, credit - Math.min(spunNanos, budget()) + earned);
    }
}
