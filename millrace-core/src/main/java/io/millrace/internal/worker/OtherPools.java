package io.millrace.internal.worker;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The pools, other than its own, to which one worker's current task has submitted. If that task then waits on something
 * that no pool is told of, these are what it may be waiting for. Only that worker writes it.
 */
public final class OtherPools {
    private static final int MOST = 16;

    private final Worker worker;
    private volatile Use[] uses = new Use[0];

    /** Weak, so that one pool does not keep another alive. */
    private static final class Use extends WeakReference<Scheduler> {
        /** The task that last submitted to it, by the count of those finished before. */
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
        Use[] latest = new Use[Math.min(known.length + 1, MOST)];
        latest[0] = new Use(pool, task);
        System.arraycopy(known, 0, latest, 1, latest.length - 1);
        uses = latest;
    }

    /** None, unless the task now waits for something other than room. */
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
