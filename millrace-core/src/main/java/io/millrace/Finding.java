package io.millrace;

import java.util.List;
import java.util.Map;

/**
 * One thing that is wrong with a pool, with the evidence as it was at that moment and a remedy. Immutable. Its
 * {@code toString} gives all of it as text.
 */
public interface Finding {
    /** How urgent a finding is, the most urgent first. */
    enum Severity {
        /** Work cannot go on until something is done. */
        CRITICAL,
        /** Work is late or is being turned away. */
        WARNING,
        /** Work gets done, but wastefully. */
        ADVICE
    }

    /** The kinds of trouble. "The window" is {@link PoolBuilder#diagnosisWindow}. */
    enum Kind {
        /** A worker waits for a lock in a cycle of threads that wait for each other. */
        DEADLOCK(Severity.CRITICAL),
        /** The pool is at its maximum, and every worker has been blocked in one task for a while as work waits. */
        ALL_THREADS_BLOCKED(Severity.CRITICAL),
        /** Work has waited for the whole window, no task has ended, and no other finding says why. */
        NO_PROGRESS(Severity.CRITICAL),
        /** The pool was shut down a while ago, and tasks or timers keep it from terminating. */
        SHUTDOWN_STUCK(Severity.CRITICAL),
        /** The pool tried to start a thread within the window, and could not. */
        CANNOT_START_THREADS(Severity.WARNING),
        /** A task has passed {@link PoolBuilder#slowTaskThreshold}, and waits, sleeps or is in native code. */
        STUCK_TASK(Severity.WARNING),
        /** A task has passed {@link PoolBuilder#slowTaskThreshold}, and is computing. */
        SLOW_TASK(Severity.WARNING),
        /** Workers keep standing in line at one lock. */
        LOCK_CONTENTION(Severity.WARNING),
        /** The workers have kept the CPUs busy for the whole window, and few tasks have completed. */
        BUSY_WITHOUT_RESULT(Severity.WARNING),
        /** Tasks have arrived faster than they leave, for half of the window. */
        GROWING_BACKLOG(Severity.WARNING),
        /** Tasks were refused, dropped or shed within the window. */
        REFUSALS(Severity.WARNING),
        /** One priority's tasks wait long because higher priorities keep the workers busy. */
        STARVED_PRIORITY(Severity.WARNING),
        /** So much of the backlog has one key that more threads could not help. */
        HOT_KEY(Severity.WARNING),
        /** The pool is paused, and work waits or is refused. */
        PAUSED_WITH_WORK(Severity.WARNING),
        /** The pool has been shut down, and was given work within the window. */
        WORK_AFTER_SHUTDOWN(Severity.WARNING),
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

    /** {@return the task name, lock, key or priority that it is about; empty if it is about the whole pool} */
    String subject();

    /** {@return what is wrong, on one line} */
    String summary();

    /** {@return the figures behind it, by name, in a fixed order; the name of a time ends in {@code Millis}} */
    Map<String, Long> evidence();

    /** {@return the threads involved, at most 64: workers first, then the owners of the locks that they wait for} */
    List<ThreadEvidence> threads();

    /** {@return what to do about it} */
    String remedy();
}
