package io.millrace.internal.group;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The waiting jobs of a group that a running task may come to wait for. Guarded by the group's lock. */
final class Children {
    /** Waiting parents are looked for among so many, so that a look takes constant time. */
    private static final int SAMPLE = 64;

    /** The jobs that tasks have submitted, by that task. */
    final Map<Parent, Set<GroupJob<?>>> byParent = new LinkedHashMap<>();

    /** Later stages of plain CompletableFutures that no task submitted: an I/O thread that completed their source, say. */
    private final Set<GroupJob<?>> orphanStages = new LinkedHashSet<>();

    private volatile boolean any;

    /** Whether any has a parent. It needs no lock. */
    boolean any() {
        return any;
    }

    void add(GroupJob<?> job, @Nullable Parent parent) {
        try {
            (parent == null ? orphanStages : byParent.computeIfAbsent(parent, first -> new LinkedHashSet<>())).add(job);
            job.isChild = true;
        } catch (OutOfMemoryError exhausted) {
            byParent.values().removeIf(Set::isEmpty); // The job is accepted, and only loses its lead.
        }
        any = !byParent.isEmpty();
    }

    void remove(GroupJob<?> job, @Nullable Parent parent) {
        job.isChild = false;
        if (orphanStages.remove(job) || parent == null) {
            return;
        }
        parent.waitingSince = 0;
        Set<GroupJob<?>> siblings = byParent.get(parent);
        if (siblings != null && siblings.remove(job) && siblings.isEmpty()) {
            byParent.remove(parent);
            any = !byParent.isEmpty();
        }
    }

    @Nullable
    GroupJob<?> oldestOrphanStage() {
        return orphanStages.isEmpty() ? null : orphanStages.iterator().next();
    }

    /** The oldest child, of some task that is waiting, if it passes the test and its key does not hold it. */
    @Nullable
    GroupJob<?> findAwaited(Predicate<GroupJob<?>> test) {
        int looked = 0;
        for (Map.Entry<Parent, Set<GroupJob<?>>> family : byParent.entrySet()) {
            Parent parent = family.getKey().heir();
            GroupJob<?> child = family.getValue().iterator().next();
            if (parent != null && child.isAtFrontOfKey() && test.test(child) && parent.isWaiting()) {
                return child;
            }
            if (++looked == SAMPLE) {
                break;
            }
        }
        return null;
    }
}
