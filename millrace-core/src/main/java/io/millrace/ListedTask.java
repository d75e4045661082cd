package io.millrace;

import java.time.Duration;
import java.util.Optional;

/**
 * A task that had not ended when {@link TaskPool#listTasks} looked. Immutable, and it keeps none of the task's objects
 * alive. Only Millrace implements this interface, and it may gain methods.
 */
public interface ListedTask extends TaskInfo {
    /** Where a task is on its way. */
    enum State {
        /** It is on a thread. */
        RUNNING,
        /** It waits for a thread, or for its turn in its key or group. */
        WAITING,
        /** It is a timer that is not yet due. */
        SCHEDULED
    }

    /** {@return the number by which {@link TaskPool#cancelTask} knows it; later listings give the same} */
    long id();

    /** {@return where it is on its way} */
    State state();

    /** {@return how long it has run or waited, at least; zero for a timer that is not yet due} */
    Duration age();

    /** {@return the time until it is due; zero unless it is {@link State#SCHEDULED}} */
    Duration dueIn();

    /** {@return its period or delay, if it is periodic} */
    Optional<Duration> period();

    /** {@return the name of the thread that runs it, if one does} */
    Optional<String> threadName();

    /** {@return whether {@link TaskPool#cancelTask} can act on it} */
    boolean cancellable();
}
