package io.millrace.internal.task;

import io.millrace.Priority;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A place where accepted tasks wait to start. A pool has one list of them, in the order in which a task moves, and
 * whatever must reach every waiting task goes through that list. Any thread may call any method.
 */
public interface TaskStore {
    /** Whether a task waits here, or is on its way from here to the next store. */
    boolean holdsTasks();

    /** The tasks that hold a place in this store's capacity, wherever they wait: a key's count in the run queues. */
    default long countQueued(Priority priority) {
        return 0;
    }

    /** How long its oldest task of that priority has waited, at least. A timer has not waited until it is due. */
    default long oldestWaitNanos(Priority priority, long now) {
        return 0;
    }

    /** Visits the jobs that have waited at least {@code age}. It may skip those that an earlier call visited. */
    default void forEachOlderThan(Priority priority, long age, long now, Consumer<Job<?>> action) {}

    /** Finds a job without taking it. Another thread may be starting it. A timer that is not due has none to find. */
    default @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        return null;
    }

    /**
     * Shows the tasks that wait here, without taking them, each queue's oldest first. When the visitor returns false, the
     * rest of that queue is left out. It may be called under a lock.
     */
    default void forEachWaiting(long now, Predicate<Waiting> visitor) {}

    /** Shows the tasks that have started and go on without a thread, each with how long it has done so. */
    default void forEachOpen(long now, Consumer<Waiting> visitor) {}

    /**
     * A waiting task.
     *
     * @param entry its {@link Job}, or the user's bare {@link Runnable}
     * @param nanos how long it has waited, at least
     * @param laneIndex its index in its priority's main lane, or -1 if it waits elsewhere
     */
    record Waiting(Object entry, Priority priority, long nanos, long laneIndex) {
        public Waiting(Object entry, Priority priority, long nanos) {
            this(entry, priority, nanos, -1);
        }
    }

    /** For a pool that has stopped: takes every task out. */
    void takeForStop(UnstartedTasks into);
}
