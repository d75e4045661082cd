package io.millrace.internal.support;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.ThreadFacts;
import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What {@code java.management} says of threads. It knows no virtual thread, and without that module, none at all. */
public final class ManagedThreads {
    private ManagedThreads() {}

    /** {@code ifRunnable} is what the thread does if Java calls it runnable; without it, native code counts as I/O. */
    public static @Nullable ThreadFacts facts(long id, @Nullable Activity ifRunnable, ThreadFacts.@Nullable Task task) {
        ThreadInfo info = read(id);
        if (info == null) {
            return null;
        }
        Activity activity = info.isInNative() ? Activity.IO_OR_SLEEP : Activity.COMPUTING;
        if (info.getThreadState() != Thread.State.RUNNABLE) {
            activity = Activity.of(info.getThreadState(), info.getLockName());
        } else if (ifRunnable != null) {
            activity = ifRunnable;
        }
        return new ThreadFacts(
                info.getThreadId(),
                info.getThreadName(),
                info.getThreadState(),
                activity,
                info.getLockName(),
                info.getLockOwnerId(),
                info.getLockOwnerName(),
                task);
    }

    public static Set<Long> deadlocked() {
        long[] ids = Management.AVAILABLE ? ManagementFactory.getThreadMXBean().findDeadlockedThreads() : null;
        return ids == null ? Set.of() : Arrays.stream(ids).boxed().collect(Collectors.toSet());
    }

    public static Map<Long, List<StackTraceElement>> stacks(List<Long> ids) {
        Map<Long, List<StackTraceElement>> stacks = new HashMap<>();
        if (Management.AVAILABLE) {
            long[] wanted = ids.stream().mapToLong(Long::longValue).toArray();
            for (ThreadInfo info : ManagementFactory.getThreadMXBean().getThreadInfo(wanted, Integer.MAX_VALUE)) {
                if (info != null) {
                    stacks.put(info.getThreadId(), List.of(info.getStackTrace()));
                }
            }
        }
        return stacks;
    }

    /** The id of the thread that owns the lock for which this one waits, or -1. */
    public static long lockOwnerOf(long id) {
        ThreadInfo info = read(id);
        return info == null ? -1 : info.getLockOwnerId();
    }

    /** The identity hash of the monitor that the thread waits to enter, or waits in. Zero if that is not known. */
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    public static int monitorOf(Thread thread) {
        ThreadInfo info = read(thread.getId());
        LockInfo lock = info == null ? null : info.getLockInfo();
        return lock == null ? 0 : lock.getIdentityHashCode();
    }

    /** How many waits the thread has begun. Zero if that is not known. */
    @SuppressWarnings("deprecation")
    public static long countWaits(Thread thread) {
        ThreadInfo info = read(thread.getId());
        return info == null ? 0 : info.getWaitedCount();
    }

    /** It asks for no stack, so the JVM does not pause. */
    private static @Nullable ThreadInfo read(long id) {
        try {
            return Management.AVAILABLE && id > 0
                    ? ManagementFactory.getThreadMXBean().getThreadInfo(id)
                    : null;
        } catch (SecurityException | UnsupportedOperationException refused) {
            return null;
        }
    }
}
