package io.millrace.internal.worker;

import io.millrace.Priority;
import org.jspecify.annotations.Nullable;

/** The tasks of a pool's groups, as the workers see them. They ask only while {@link Alerts#GROUPS_IN_USE} is set. */
public interface GroupedWork {
    /** A group's task with its permit. Whoever takes one must run it. */
    interface Turn {
        void run(Worker worker);
    }

    /**
     * Takes the task of that priority whose turn it is. The worker is charged for it until {@link #endCharge}.
     *
     * @return null if there is none, or if it is the turn of the ungrouped work that waits
     */
    @Nullable
    Turn next(Worker worker, Priority priority, boolean ungroupedWaits);

    /** For a worker that the sizing has no use for: takes a task of a group that has a limit of its own. */
    @Nullable
    Turn nextOutsideSizing();

    void endCharge(Worker worker);

    /** Never misses a task whose submitter has already looked for an idle worker. */
    boolean hasStartable();

    boolean hasStartable(Priority priority);

    boolean hasAged(Priority priority);

    long countStartable();

    /** Whether a task of any group waits or runs. */
    boolean holdsTasks();

    /** Wakes the first submitter that waits in each group, since a thread may now be free for it. */
    void offerRoom();

    /** Has every group look again, since the settings or the pool's state have changed. */
    void wakeAll();

    /** Lets go of the groups that are no longer in use, and has the supervisor watch those whose tasks cannot start. */
    void workerParks();

    /** Makes every later offer fail, but for those that are forced. */
    void close();
}
