package io.millrace.stress.limits;

import io.millrace.PoolBuilder;
import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.util.concurrent.TimeUnit;

/** What the child programs share. Their pools are daemons, so that a failed check ends the JVM. */
final class Checks {
    static final long HANG_SECONDS = Long.getLong("hang", 45);

    private Checks() {}

    static PoolBuilder pool() {
        return TaskPool.builder("limits").daemon(true).onFailure(expected -> {});
    }

    static void require(boolean condition, String claim) {
        if (!condition) {
            throw new AssertionError("Not true: " + claim);
        }
    }

    /** The pool still runs plain, keyed and timed tasks, and then terminates. */
    static PoolStats stillWorks(TaskPool pool) throws Exception {
        pool.submit(() -> {}).get(HANG_SECONDS, TimeUnit.SECONDS);
        pool.withKey("key").submit(() -> {}).get(HANG_SECONDS, TimeUnit.SECONDS);
        pool.schedule(() -> {}, 1, TimeUnit.MILLISECONDS).get(HANG_SECONDS, TimeUnit.SECONDS);
        pool.shutdown();
        if (!pool.awaitTermination(HANG_SECONDS, TimeUnit.SECONDS)) {
            throw new AssertionError("The pool never terminated: " + pool.diagnose());
        }
        return pool.stats();
    }

    static long heapInUse() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
