package io.millrace.internal.sizing;

/** How many tasks ended in a stretch of time, and how much worker time went into it. */
record Throughput(double tasks, double nanos, double workerNanos) {
    static final Throughput NONE = new Throughput(0, 0, 0);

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
}
