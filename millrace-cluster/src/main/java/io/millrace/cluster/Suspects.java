package io.millrace.cluster;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tasks whose last start never ended take turns, so that the one that kills the JVM does not get the others blamed
 * again. The worker's lock guards it.
 */
final class Suspects {
    private final Set<Job> waiting = new LinkedHashSet<>();
    private @Nullable Job holder;

    boolean tryTakeTurn(Job job) {
        if (holder == null) {
            holder = job;
        }
        return holder == job;
    }

    void await(Job job) {
        waiting.add(job);
    }

    /** Returns the job whose turn it has become, if any. */
    @Nullable
    Job leave(Job job) {
        waiting.remove(job);
        if (holder != job) {
            return null;
        }
        holder = waiting.isEmpty() ? null : waiting.iterator().next();
        waiting.remove(holder);
        return holder;
    }
}
