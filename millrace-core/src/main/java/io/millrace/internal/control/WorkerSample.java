package io.millrace.internal.control;

import org.jspecify.annotations.Nullable;

/** What the supervisor last saw of one worker. Only the supervisor writes it. */
final class WorkerSample {
    boolean seen;
    long finished;
    long finishedLately;
    long dequeTop;
    long dequeMovedAt;
    long overdueAt;

    // The census keeps these, also across the supervisor's sleep.
    long finishedAtCensus;
    long endedAtCensus;
    boolean inTask;
    long taskSeenAt;

    /** Since when it has not been seen blocked in its present task. */
    long runnableSince;

    /** The last line in which its present task has stood, or zero. */
    int line;

    long inLineSince;
    long inLineAt;

    /** Whether it has been seen blocked in its present task, when last, and whether a backlog stood when first. */
    boolean hasBlocked;

    long blockedAt;
    boolean blockedInBacklog;

    /** The spell of lines in which it came in with nothing in its hands, if it has stood in none since; or zero. */
    int cameInSpell;

    /** The identity hash of the monitor at which it was last seen, and in which state; zero if it has moved on. */
    int monitor;

    Thread.@Nullable State monitorState;

    /** How many waits it had begun when every worker was first seen in line; otherwise zero. */
    long waitsBegun;

    /** What its stack showed when it last waited in its present task, and the identity hash of its blocker then. */
    @Nullable
    WaitSite site;

    int siteBlocker;
    long siteReadAt;

    /** When the system last showed the worker blocked: how many tasks it had finished. Otherwise -1. */
    long blockedAfter = -1;
}
