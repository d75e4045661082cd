package io.millrace.internal.diagnosis;

import org.jspecify.annotations.Nullable;

/**
 * What the JVM says of a thread without stopping it.
 *
 * @param lock the class and identity hash of what it waits for
 * @param ownerId the thread that holds that, or -1
 * @param task what it runs, if it is one of the pool's workers
 */
public record ThreadFacts(
        long id,
        String name,
        Thread.State state,
        boolean inNative,
        @Nullable String lock,
        long ownerId,
        @Nullable String ownerName,
        @Nullable Task task) {

    /** A task in progress. It has a name only if the user gave one. */
    public record Task(@Nullable String name, boolean longLived, long runningNanos) {}

    /** Whether threads that park on this class wait for one of the JDK's locks. */
    public static boolean isLockClass(String className) {
        return className.startsWith("java.util.concurrent.locks.Reentrant")
                || className.startsWith("java.util.concurrent.locks.StampedLock");
    }

    /** Java calls a thread in a socket read RUNNABLE, but it is then in native code. */
    boolean isComputing() {
        return state == Thread.State.RUNNABLE && !inNative;
    }

    boolean waitsAtLock() {
        return lock != null && (state == Thread.State.BLOCKED || isLockClass(lock));
    }

    long runningNanos() {
        return task == null ? 0 : task.runningNanos();
    }

    boolean isSlow(Timescale times) {
        return task != null && !task.longLived() && task.runningNanos() >= times.slowTask();
    }
}
