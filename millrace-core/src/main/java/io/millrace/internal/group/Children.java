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

    private volatile boolean any;

    /** Whether there are any. It needs no lock. */
    boolean any() {
        return any;
    }

    void add(GroupJob<?> job, Parent parent) {
        try {
            byParent.computeIfAbsent(parent, first -> new LinkedHashSet<>()).add(job);
        } finally {
            if (byParent.getOrDefault(parent, Set.of()).isEmpty()) {
                byParent.remove(parent); // The heap is full.
            }
            any = !byParent.isEmpty();
        }
    }

    void remove(GroupJob<?> job, Parent parent) {
        parent.waitingSince = 0;
        Set<GroupJob<?>> siblings = byParent.get(parent);
        if (siblings != null && siblings.remove(job) && siblings.isEmpty()) {
            byParent.remove(parent);
            any = !byParent.isEmpty();
        }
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
