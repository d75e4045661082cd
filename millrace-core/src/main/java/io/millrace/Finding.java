package io.millrace;

import java.util.List;
import java.util.Map;

/**
 * One thing that is wrong with a pool, with the evidence as it was at that moment and a remedy. Immutable. Its
 * {@code toString} gives all of it as text.
 *
 * <p>One cause gives one finding. What follows from it, such as the backlog behind a lock, is among its {@link #effects}.
 * Each group is judged apart from the rest, and a summary names the group that it is about. Only Millrace implements
 * this interface, and it may gain methods and kinds.
 */
public interface Finding {
    /** How urgent a finding is, the most urgent first. */
    enum Severity {
        /** Work cannot go on until something is done. */
        CRITICAL,
        /** Work is late, fails or is being turned away. */
        WARNING,
        /** Work gets done, but wastefully. */
        ADVICE
    }

    /** The kinds of trouble. "The window" is {@link PoolBuilder#diagnosisWindow}. */
    enum Kind {
        /** A worker waits for a lock in a cycle of threads that wait for each other. */
        DEADLOCK(Severity.CRITICAL),
        /** The pool is at its maximum, every worker is blocked, and work has waited a whole window with no task ending. */
        ALL_THREADS_BLOCKED(Severity.CRITICAL),
        /** Work has waited a whole window with no task ending, although not every thread is blocked or in use. */
        NO_PROGRESS(Severity.CRITICAL),
        /** The pool was shut down a while ago, and tasks or timers keep it from terminating. */
        SHUTDOWN_STUCK(Severity.CRITICAL),
        /** The pool tried to start a thread within the window, and could not. */
        CANNOT_START_THREADS(Severity.WARNING),
        /**
         * A task has passed {@link PoolBuilder#slowTaskThreshold}, and is blocked. A possible deadlock of virtual threads,
         * which the JVM cannot prove, is reported as this too.
         */
        STUCK_TASK(Severity.WARNING),
        /** A task has passed {@link PoolBuilder#slowTaskThreshold}, and is computing. */
        SLOW_TASK(Severity.WARNING),
        /** A task submitted another with its own key, and has waited since. That one cannot start before it ends. */
        WAITING_ON_OWN_KEY(Severity.WARNING),
        /** Workers keep standing in line at one lock. */
        LOCK_CONTENTION(Severity.WARNING),
        /** Workers keep standing in line at one connection pool, object pool or semaphore. */
        RESOURCE_CONTENTION(Severity.WARNING),
        /** Tasks are blocked for several times as long as they used to be, under no more load. */
        SLOW_DOWNSTREAM(Severity.WARNING),
        /** The workers have kept the CPUs busy for the whole window, and few tasks have completed. */
        BUSY_WITHOUT_RESULT(Severity.WARNING),
        /** A tenth or more of the tasks that ran within the window threw. */
        TASKS_FAILING(Severity.WARNING),
        /** A tenth or more of the tasks that ran within the window timed out. */
        TASKS_TIMING_OUT(Severity.WARNING),
        /** A tenth or more of the tasks that ended within the window timed out before they started. */
        TASKS_EXPIRING(Severity.WARNING),
        /** One tenant has most of the tasks that wait in a group or pool that it shares, and they wait long. */
        TENANT_FLOODING(Severity.WARNING),
        /** A group keeps to its limit or its rate, and for that its tasks are late or are turned away. */
        GROUP_AT_LIMIT(Severity.WARNING),
        /** A group's tasks may start, but are late because other work holds the threads. */
        GROUP_STARVED(Severity.WARNING),
        /** Tasks have arrived faster than they leave, for half of the window. */
        GROWING_BACKLOG(Severity.WARNING),
        /** Tasks keep arriving behind a long queue that does not drain, or drains too slowly. */
        STANDING_BACKLOG(Severity.WARNING),
        /** Threads that submit keep waiting for room in a full queue. */
        SUBMITTERS_BLOCKED(Severity.WARNING),
        /** Tasks were refused, dropped or shed within the window. */
        REFUSALS(Severity.WARNING),
        /** One priority's tasks wait long because higher priorities keep the workers busy. */
        STARVED_PRIORITY(Severity.WARNING),
        /** So much of the backlog has one key that more threads could not help. */
        HOT_KEY(Severity.WARNING),
        /** Timers that are due wait for a worker, or a fixed-rate task falls ever further behind its schedule. */
        LATE_TIMERS(Severity.WARNING),
        /** A failure has ended a periodic task's schedule. Reported until it is scheduled again, or cancelled. */
        PERIODIC_TASK_DIED(Severity.WARNING),
        /** The pool or a group is paused, and work waits or is refused. */
        PAUSED_WITH_WORK(Severity.WARNING),
        /** The pool has been shut down, and was given work within the window. */
        WORK_AFTER_SHUTDOWN(Severity.WARNING),
        /** Many pools named like this one were built and never closed, and stand idle. */
        LEAKED_POOLS(Severity.ADVICE),
        /** Threads are started and retired over and over. */
        THREAD_CHURN(Severity.ADVICE),
        /** Tasks are so small that scheduling them is much of the cost. */
        TINY_TASKS(Severity.ADVICE);

        private final Severity severity;

        Kind(Severity severity) {
            this.severity = severity;
        }

        /** {@return how urgent findings of this kind are} */
        public Severity severity() {
            return severity;
        }
    }

    /** {@return the kind of trouble} */
    Kind kind();

    /** {@return how urgent it is} */
    default Severity severity() {
        return kind().severity();
    }

    /** {@return the name of the pool} */
    String poolName();

    /** {@return the task name, lock, resource, key, tenant, priority or group that it is about; empty if it is about the whole pool} */
    String subject();

    /** {@return what is wrong, on one line} */
    String summary();

    /** {@return the other trouble that this cause accounts for: a summary for each kind, in the order of the kinds} */
    Map<Kind, String> effects();

    /**
     * Tells whether a kind of trouble is present here, as the cause or as one of its effects.
     *
     * @param kind the kind
     * @return whether it is this finding's kind or among its {@link #effects}
     */
    default boolean involves(Kind kind) {
        return kind() == kind || effects().containsKey(kind);
    }

    /** {@return the figures behind it, by name, in a fixed order; the name of a time ends in {@code Millis}} */
    Map<String, Long> evidence();

    /** {@return the threads involved, at most 64: workers first, then the owners of the locks that they wait for} */
    List<ThreadEvidence> threads();

    /** {@return what to do about it} */
    String remedy();
}
