package io.millrace.internal.engine;

/** What the supervisor last saw of one worker. Only the supervisor writes it. */
final class Sighting {
    boolean seen;
    long finished;
    long finishedLately;
    long progressAt;
    long dequeTop;
    long dequeMovedAt;
    long overdueAt;

    /** When the system last showed the worker blocked: how many tasks it had finished. Otherwise -1. */
    volatile long blockedAfter = -1;
}
