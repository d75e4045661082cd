package io.millrace.internal.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a thread that Java calls RUNNABLE is in fact blocked, as one in a socket read is. Only the supervisor
 * uses a probe.
 */
interface ThreadProbe {
    boolean isBlocked(Worker worker, Thread thread, long now);

    /** Lets go of what it keeps for workers that have ended, given how many are left. */
    void forgetRetired(int workers);

    /** Lets go of everything. The probe can still be used. */
    void close();

    static ThreadProbe forThisSystem() {
        return statusPathOfCurrentThread() != null ? new ProcProbe() : new CpuTimeProbe();
    }

    /** Null where there is no such directory, and for a virtual thread, whose carrier it would describe. */
    static @Nullable String statusPathOfCurrentThread() {
        if (isVirtual(Thread.currentThread())) {
            return null;
        }
        try {
            Path link = Path.of("/proc/thread-self");
            return link.resolveSibling(Files.readSymbolicLink(link)).toString();

        } catch (IOException | RuntimeException | OutOfMemoryError unknown) {
            return null;
        }
    }

    /** A virtual thread that blocks is no longer RUNNABLE, so it needs no probe. */
    static boolean isVirtual(Thread thread) {
        return thread.getClass().getName().endsWith("VirtualThread");
    }
}
