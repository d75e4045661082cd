package io.millrace.internal.worker;

import io.millrace.internal.queue.Handles;
import io.millrace.internal.queue.Padded;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * One worker's counts. Only that worker writes them, so an opaque store is enough: readers see whole values that never
 * go back, and exact ones once the worker has parked.
 */
public class WorkerCounters extends Padded {
    private static final VarHandle COMPLETED = Handles.field(MethodHandles.lookup(), "completed", long.class);
    private static final VarHandle OTHER_RUNS = Handles.field(MethodHandles.lookup(), "otherRuns", long.class);
    private static final VarHandle PUSHED = Handles.field(MethodHandles.lookup(), "pushed", long.class);
    private static final VarHandle STEALS = Handles.field(MethodHandles.lookup(), "steals", long.class);

    static {
        // The first use of a VarHandle needs memory, and must not come when a task is in hand and the heap is full.
        WorkerCounters linked = new WorkerCounters();
        linked.countCompleted();
        linked.countOtherRun();
        linked.countPushed(1);
        linked.countSteal();
        long unused = linked.finished();
    }

    private long completed;
    private long otherRuns;
    private long pushed;
    private long steals;
    private long lastSubmittedAfter = -1;

    public final void countCompleted() {
        COMPLETED.setOpaque(this, completed + 1);
    }

    /** A run that ended some other way, and is counted as an outcome elsewhere. */
    public final void countOtherRun() {
        OTHER_RUNS.setOpaque(this, otherRuns + 1);
    }

    public final void countPushed(int count) {
        PUSHED.setOpaque(this, pushed + count);
    }

    public final void noteSubmission() {
        lastSubmittedAfter = completed + otherRuns;
    }

    /** Whether the current task has submitted any. Another thread may ask while the worker waits. */
    public final boolean submittedInThisTask() {
        return lastSubmittedAfter == finished();
    }

    public final void countSteal() {
        STEALS.setOpaque(this, steals + 1);
    }

    public final long completed() {
        return (long) COMPLETED.getOpaque(this);
    }

    /** How many runs have ended, in whatever way. */
    public final long finished() {
        return completed() + (long) OTHER_RUNS.getOpaque(this);
    }

    public final long pushed() {
        return (long) PUSHED.getOpaque(this);
    }

    public final long steals() {
        return (long) STEALS.getOpaque(this);
    }

    /** Only for a total that no other thread can reach, or that a lock guards. */
    final void add(WorkerCounters other) {
        completed += other.completed();
        otherRuns += (long) OTHER_RUNS.getOpaque(other);
        pushed += other.pushed();
        steals += other.steals();
    }
}
