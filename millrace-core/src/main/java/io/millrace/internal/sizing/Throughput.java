package io.millrace.internal.sizing;

/** How many tasks ended in a stretch of time, and how much worker time went into it. */
record Throughput(double tasks, double nanos, double workerNanos) {
    static final Throughput NONE = new Throughput(0, 0, 0);

    private static final long SHORTEST_NANOS = 50_000_000;
    private static final long LONG_NANOS = 1_000_000_000;
    private static final int FEWEST_TASKS = 24;
    private static final int AMPLE_TASKS = 400;

    Throughput plus(Throughput other) {
        return new Throughput(tasks + other.tasks, nanos + other.nanos, workerNanos + other.workerNanos);
    }

    double rate() {
        return tasks / nanos;
    }

    /** The mean number of workers. */
    double size() {
        return workerNanos / nanos;
    }

    /** The mean time of a task, by Little's law. */
    double taskNanos() {
        return workerNanos / tasks;
    }

    /** Whether it is too long for one pause of the machine to decide it. */
    boolean isLongEnough() {
        return nanos >= SHORTEST_NANOS;
    }

    boolean isAmple() {
        return tasks >= AMPLE_TASKS;
    }

    /** Whether it is as good a measure as there is time for. */
    boolean isComplete() {
        return isAmple() ? isLongEnough() : tasks >= FEWEST_TASKS && nanos >= LONG_NANOS;
    }

    /** Whether it could soon be made much more exact. */
    boolean isWorthExtending() {
        return tasks < 4 * AMPLE_TASKS && nanos < LONG_NANOS;
    }

    /** The relative error of comparing the two rates. Counts of random events stray by about their square root. */
    double errorAgainst(Throughput other) {
        return Math.sqrt(1 / tasks + 1 / other.tasks);
    }
}
