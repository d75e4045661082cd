package io.millrace.internal.control;

import io.millrace.internal.support.Management;
import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import org.jspecify.annotations.Nullable;

/** What only the module java.management says of a thread's wait. It asks for no stack, so the JVM does not pause. */
final class JvmWaits {
    private JvmWaits() {}

    /** The identity hash of the monitor that the thread waits to enter, or waits in. Zero if that is not known. */
    static int monitorOf(Thread thread) {
        ThreadInfo info = read(thread);
        LockInfo lock = info == null ? null : info.getLockInfo();
        return lock == null ? 0 : lock.getIdentityHashCode();
    }

    /** How many waits the thread has begun. Zero if that is not known. */
    static long countWaits(Thread thread) {
        ThreadInfo info = read(thread);
        return info == null ? 0 : info.getWaitedCount();
    }

    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    private static @Nullable ThreadInfo read(Thread thread) {
        try {
            return Management.AVAILABLE ? ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId()) : null;
        } catch (SecurityException | UnsupportedOperationException refused) {
            return null;
        }
    }
}
