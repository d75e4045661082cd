package io.millrace.internal.worker;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The pools, other than its own, to which one worker's current task has submitted. If that task then waits on a latch
 * or the like, deadlock detection assumes that it may be waiting for these pools. Only that worker writes it.
 */
public final class OtherPools {
    private static final int MAX_POOLS = 16;

    private final Worker worker;
    private volatile Use[] uses = new Use[0];

    /** Weak, so that one pool does not keep another alive. */
    private static final class Use extends WeakReference<Scheduler> {
        /** Identifies the task that last submitted to it: the worker's count of finished tasks at the time. */
        volatile long task;

        Use(Scheduler pool, long task) {
            super(pool);
            this.task = task;
        }
    }

    OtherPools(Worker worker) {
        this.worker = worker;
    }

    public void noteSubmission(Scheduler pool) {
        long task = worker.picker.finished();
        Use[] known = uses;
        for (Use use : known) {
            if (use.refersTo(pool)) {
                use.task = task;
                return;
            }
        }
        Use[] latest = new Use[Math.min(known.length + 1, MAX_POOLS)];
        latest[0] = new Use(pool, task);
        System.arraycopy(known, 0, latest, 1, latest.length - 1);
        uses = latest;
    }

    /**
     * The pools that the task may be waiting for. Empty unless it is waiting, and for something other than queue room.
     */
    public List<Scheduler> awaited() {
        if (!worker.isWaiting() || worker.waits.room() != null) {
            return List.of();
        }
        long task = worker.picker.finished();
        return Arrays.stream(uses)
                .filter(use -> use.task == task)
                .map(Use::get)
                .filter(Objects::nonNull)
                .toList();
    }
}
