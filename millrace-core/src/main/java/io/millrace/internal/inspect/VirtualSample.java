package io.millrace.internal.inspect;

import io.millrace.internal.group.Group;
import io.millrace.internal.group.Permit;
import io.millrace.internal.inspect.RunningTask.OnVirtualThread;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The longest-running of a group's virtual threads. There can be 100,000, so diagnosis follows only these; a task that is
 * stuck comes to be among them. Not thread-safe.
 *
 * <p>As a rule they are the holders of the oldest permits. But under a backlog a permit passes from task to task, and
 * long-lived tasks keep theirs. Only then are all the permits searched, the less often the more there are.
 */
final class VirtualSample {
    private static final int SIZE = 256;

    /** A few hundred times what it costs to look at a permit. */
    private static final long PAUSE_PER_PERMIT_NANOS = 10_000;

    private List<OnVirtualThread> tasks = List.of();
    private double weight = 1;
    private long nextSearchAt = System.nanoTime();

    /** Keeps those that still run, and adds others up to its size. */
    List<OnVirtualThread> update(Group group, long now) {
        int all = group.countPermits();
        List<OnVirtualThread> first = new ArrayList<>();
        for (Permit permit : group.permits(SIZE)) {
            Thread thread = permit.thread();
            if (thread != null) {
                first.add(new OnVirtualThread(thread, permit));
            }
        }
        weight = Math.max(1, all / (double) SIZE);
        if (all <= SIZE) {
            tasks = first;
            return tasks;
        }
        Predicate<OnVirtualThread> mayBeStuck = task -> task.finished() == 0 && !task.isLongLived();
        boolean mayHideOne = group.queue.holdsTasks();
        for (OnVirtualThread task : first) {
            mayHideOne |= task.isLongLived();
        }
        if (mayHideOne && now - nextSearchAt >= 0) {
            tasks = oldest(group, SIZE, mayBeStuck);
            nextSearchAt = now + all * PAUSE_PER_PERMIT_NANOS;
        }
        Set<OnVirtualThread> candidates = new LinkedHashSet<>(tasks);
        candidates.addAll(first);
        List<OnVirtualThread> kept = new ArrayList<>();
        for (OnVirtualThread task : candidates) {
            if (mayBeStuck.test(task)) {
                kept.add(task);
            }
        }
        kept.sort(oldestFirst());
        tasks = List.copyOf(kept.subList(0, Math.min(SIZE, kept.size())));
        weight = tasks.size() < SIZE / 2 ? 1 : weight; // The rest are long-lived, or open stages.
        return tasks;
    }

    /** The JDK numbers threads as it makes them. */
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    private static Comparator<OnVirtualThread> oldestFirst() {
        return (a, b) -> Long.compare(a.thread().getId(), b.thread().getId());
    }

    /** How many of the group's tasks each stands for. */
    double weight() {
        return weight;
    }

    /** Searches all of a group's tasks for the oldest that pass the test. */
    static List<OnVirtualThread> oldest(Group group, int most, Predicate<OnVirtualThread> test) {
        Comparator<OnVirtualThread> oldestFirst = oldestFirst();
        PriorityQueue<OnVirtualThread> youngestFirst = new PriorityQueue<>(oldestFirst.reversed());
        for (Permit permit : group.permits(Integer.MAX_VALUE)) {
            Thread thread = permit.thread();
            OnVirtualThread task = thread == null ? null : new OnVirtualThread(thread, permit);
            if (task != null
                    && (youngestFirst.size() < most || oldestFirst.compare(task, youngestFirst.element()) < 0)
                    && test.test(task)) {
                youngestFirst.add(task);
                if (youngestFirst.size() > most) {
                    youngestFirst.remove();
                }
            }
        }
        return youngestFirst.stream().sorted(oldestFirst).toList();
    }
}
