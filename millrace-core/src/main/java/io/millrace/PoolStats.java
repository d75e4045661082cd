package io.millrace;

import java.time.Duration;
import java.util.Map;

/**
 * A pool's gauges and counters at one moment. Counters only grow.
 *
 * <p>Every submission is {@linkplain #rejected() rejected} or {@linkplain #accepted() accepted}, and an accepted one
 * ends in exactly one outcome. Whenever the pool is {@linkplain TaskPool#awaitIdle idle},
 * {@code accepted() == ended() + pendingTimers()}. While it works, the figures are read one after another and can
 * disagree by the tasks in flight; a task is counted just after its future completes.
 *
 * <p>Forks, pieces of a {@code forEach}, {@code ...Async} stages and each run of a periodic task count as tasks.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface PoolStats {
    /** {@return the number of workers, and of virtual threads that are in a task; the pool's helper threads are not counted} */
    int threads();

    /** {@return the workers that are in a task, blocked or not} */
    int busyThreads();

    /** {@return the busy workers that sleep, wait or are held up at a lock, or were last seen blocked in I/O} */
    int blockedThreads();

    /** {@return the workers that have no task} */
    default int idleThreads() {
        return threads() - busyThreads();
    }

    /** {@return the most workers that the pool has had at once} */
    int peakThreads();

    /** {@return the tasks that wait to start, keyed backlogs included, timers not yet due left out} */
    long queued();

    /**
     * Counts the tasks of one priority that wait to start.
     *
     * @param priority the priority
     * @return its part of {@link #queued()}
     */
    long queued(Priority priority);

    /** {@return about how long the oldest task has waited to start; sampled, and never too high} */
    Duration oldestWait();

    /** {@return the timers that are not yet due} */
    long pendingTimers();

    /** {@return the submissions refused, by an exception or by {@code false}} */
    long rejected();

    /** {@return the submissions not refused} */
    long accepted();

    /** {@return the tasks that ran and returned} */
    long completed();

    /** {@return the tasks that ran and threw} */
    long failed();

    /** {@return the tasks whose future was cancelled, or completed by a caller, before they ended} */
    long cancelled();

    /** {@return the tasks that passed their queue or run timeout} */
    long expired();

    /** {@return the tasks failed early by {@linkplain PoolBuilder#shedding shedding}} */
    long shed();

    /** {@return the tasks discarded or evicted by the {@link Overflow} policy} */
    long dropped();

    /** {@return the tasks handed back at shutdown, and those without a future that an overflow handler took} */
    long handedBack();

    /** {@return the sum of the seven outcomes, from {@link #completed()} to {@link #handedBack()}} */
    default long ended() {
        return completed() + failed() + cancelled() + expired() + shed() + dropped() + handedBack();
    }

    /** {@return the tasks that ran on their submitter's thread under {@link Overflow#callerRuns()}} */
    long ranInCaller();

    /** {@return the tasks that one worker took from another's queue} */
    long steals();

    /** {@return the workers ever started; virtual threads are not counted} */
    long threadsStarted();

    /** {@return the attempts to start a worker that failed} */
    long threadStartFailures();

    /**
     * {@return the stats of each {@link TaskGroup} by its name, in the order of declaration} The other figures include
     * them. It is empty unless these stats are from {@link TaskPool#stats()}.
     */
    default Map<String, PoolStats> groups() {
        return Map.of();
    }

    /**
     * Gives the activity between two moments.
     *
     * @param earlier stats taken from the same pool before these
     * @return stats whose counters are the differences, and whose gauges are those of this object
     */
    PoolStats minus(PoolStats earlier);
}
