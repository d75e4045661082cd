package io.millrace.internal.evidence;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the rules may ask about threads. */
public interface ThreadSource {
    /** The workers that are in a task. */
    List<ThreadFacts> busyWorkers();

    /** Any thread of the JVM; null if there is none with that id. */
    @Nullable
    ThreadFacts thread(long id);

    /** Whether a worker has by now ended the task that it was seen in. */
    boolean hasMovedOn(long id);

    /** The threads that the JVM finds deadlocked. Costly. */
    Set<Long> deadlocked();

    /** The stacks of those of these threads that are alive; a worker's ends with its task. Costly. */
    Map<Long, List<StackTraceElement>> stacks(List<Long> ids);
}
