package io.millrace.internal.evidence;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a thread without stopping it.
 *
 * @param lock the class and identity hash of what it waits for
 * @param ownerId the thread that holds that, or -1
 * @param task what it runs, if it is one of the pool's workers
 */
public record ThreadFacts(
        long id,
        String name,
        Thread.State state,
        Activity activity,
        @Nullable String lock,
        long ownerId,
        @Nullable String ownerName,
        @Nullable Task task) {

    /**
     * A task in progress.
     *
     * @param name the one that the user gave, if any
     * @param virtual whether it has a virtual thread of its own
     * @param mostlyBlocked whether it has lately been blocked more than it has computed
     * @param mostlyAtSignal whether it has spent most of its time {@link Activity#AT_SIGNAL}
     * @param stoodNanos how long it has stood at a lock with nobody ahead of it moving on
     * @param hasSubmitted whether it has submitted other tasks to its pool
     */
    public record Task(
            @Nullable String name,
            boolean longLived,
            boolean virtual,
            long runningNanos,
            boolean mostlyBlocked,
            boolean mostlyAtSignal,
            long stoodNanos,
            boolean hasSubmitted,
            @Nullable HeldKey key) {}

    /**
     * The key of a running task.
     *
     * @param name calls the key's own {@code toString}
     * @param waiting the tasks behind the running one
     * @param fedByHolder whether the running task submitted one of those
     */
    public record HeldKey(Supplier<String> name, long waiting, boolean fedByHolder) {}

    public boolean isMostlyBlocked() {
        return task == null ? activity.isBlocked() : task.mostlyBlocked();
    }

    /** Whether most of its task's time went on a wait that is now over, as in a line. */
    public boolean hasWaitedItsTurn() {
        return task != null && task.mostlyAtSignal() && activity != Activity.AT_SIGNAL;
    }

    public boolean isVirtual() {
        return task != null && task.virtual();
    }

    public boolean isLongLived() {
        return task != null && task.longLived();
    }

    /** Whether it waits for something that a task it submitted could be meant to end. */
    public boolean mayAwaitATask() {
        return task != null
                && task.hasSubmitted()
                && (activity == Activity.AT_FUTURE || activity == Activity.AT_POOL || activity == Activity.AT_SIGNAL);
    }

    public @Nullable HeldKey key() {
        return task == null ? null : task.key();
    }

    public long waitingBehindKey() {
        HeldKey key = key();
        return key == null ? 0 : key.waiting();
    }

    public long runningNanos() {
        return task == null ? 0 : task.runningNanos();
    }

    public long stoodNanos() {
        return task == null ? 0 : task.stoodNanos();
    }

    /** Whether it waits with no time limit, in a line that does not move, for a user's lock whose owner is not known. */
    public boolean standsStill(Thresholds times) {
        return activity == Activity.AT_LOCK
                && ownerId < 0
                && state != Thread.State.TIMED_WAITING
                && (lock == null || !lock.startsWith(ThreadSnapshot.INTERNAL))
                && stoodNanos() >= times.steady();
    }

    public boolean isSlow(Thresholds times) {
        return task != null && !task.longLived() && task.runningNanos() >= times.slowTask();
    }
}
