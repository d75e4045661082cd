package io.millrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;

/** What must be true of every pool after every test. */
final class Audit {
    private static final int EXACT_CAPACITY = 1024;

    private Audit() {}

    static void closeAndCheck(TaskPool pool) {
        if (pool.state() == PoolState.RUNNING) {
            pool.resume();
            // A timer could take a place during the count, and a propagator could refuse the probes.
            if (isIdleWithNoTimer(pool) && pool.config().propagators().isEmpty()) {
                checkCapacityIsBack(pool);
            }
        }
        pool.close();
        assertThat(Pools.threadsOf(pool)).as("threads left after close()").isEmpty();
        assertThat(pool.state()).isEqualTo(PoolState.TERMINATED);
        PoolStats stats = pool.stats();
        assertThat(stats.ended()).as("the sum of outcomes in %s", stats).isEqualTo(stats.accepted());
        assertThat(stats.queued()).as("queued in %s", stats).isZero();
        assertThat(stats.pendingTimers()).as("timers in %s", stats).isZero();
        assertThat(stats.threads()).as("threads in %s", stats).isZero();
        assertThat(stats.busyThreads()).as("busy threads in %s", stats).isZero();
    }

    /** A periodic task is not pending while it runs, but that run then shows in the count of those that have ended. */
    private static boolean isIdleWithNoTimer(TaskPool pool) {
        Pools.awaitIdle(pool);
        long ended = pool.stats().ended();
        Pools.awaitIdle(pool);
        boolean nonePending = pool.stats().pendingTimers() == 0;
        Pools.awaitIdle(pool);
        return nonePending && pool.stats().ended() == ended;
    }

    /** A paused pool has no room but its queue, so it must take exactly its capacity. */
    private static void checkCapacityIsBack(TaskPool pool) {
        if (pool.config().queueCapacity().orElse(Integer.MAX_VALUE) > EXACT_CAPACITY) {
            pool.reconfigure(b -> b.queueCapacity(16));
        }
        int capacity = pool.config().queueCapacity().orElseThrow();
        pool.pause();
        for (Priority priority : Priority.values()) {
            Submitter view = pool.withPriority(priority);
            int taken = 0;
            while (taken <= capacity && view.tryExecute(() -> {})) {
                taken++;
            }
            assertThat(taken).as("free places of %s after the test", priority).isEqualTo(capacity);
        }
        pool.resume();
    }
}
