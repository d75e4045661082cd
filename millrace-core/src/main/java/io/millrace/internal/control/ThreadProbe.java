package io.millrace.internal.control;

import io.millrace.internal.support.Threads;
import io.millrace.internal.worker.Worker;

/**
 * Tells whether a thread that Java calls RUNNABLE is in fact blocked, as one in a socket read is. Not
 * thread-safe.
 */
public interface ThreadProbe {
    boolean isBlocked(Worker worker, Thread thread, long now);

    /** Drops what it keeps for workers that have ended, given how many are left. */
    void forgetRetired(int workers);

    /** Drops all its state. The probe can still be used. */
    void close();

    static ThreadProbe forThisSystem() {
        return Threads.haveStatusPaths() ? new ProcProbe() : new CpuTimeProbe();
    }
}
