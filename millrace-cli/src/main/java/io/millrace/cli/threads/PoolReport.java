package io.millrace.cli.threads;

import java.util.List;

/**
 * What the samples show of one pool. The counts are those of the latest.
 *
 * @param busy threads that compute
 * @param blocked threads that are in a task, but wait, sleep or do I/O
 * @param places where the threads that are in tasks are, the most crowded first
 * @param findings at most one: the cause, and not its effects
 */
public record PoolReport(
        String name, String type, int busy, int blocked, int idle, List<Place> places, List<Finding> findings) {

    /** Threads that do the same at one line, and the stack of one of them. */
    public record Place(String activity, String at, List<String> threads, List<String> stack) {}

    /** Trouble, with the places that show it. */
    public record Finding(Kind kind, String severity, String summary, String remedy, List<Place> places) {}

    /** The troubles that can be seen from outside. */
    public enum Kind {
        DEADLOCK,
        QUEUEING,
        STUCK,
        SATURATED
    }
}
