package io.millrace.internal.support;

import java.lang.System.Logger.Level;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A daemon thread that is started when it is first wanted, sleeps between rounds of work, and ends after a long sleep.
 *
 * <p>Whoever wants it makes {@link Duty#isWanted} true and then calls {@link #wake}. The thread asks once more under the
 * lock before it ends, so it either stays or is started anew.
 */
public final class HelperThread {
    private static final long RETRY_NANOS = 100_000_000;

    private final String poolName;
    private final String role;
    private final Threads threads;
    private final Duty duty;
    private volatile @Nullable Thread thread;
    private volatile boolean closed;

    /** What the thread does. */
    public interface Duty {
        /** Works for as long as there is need. */
        void work();

        /** Makes {@link #isWanted} false, and then true again if a need has arisen unseen. */
        void standDown();

        boolean isWanted();

        long keepAliveNanos();
    }

    public HelperThread(String poolName, String role, Threads threads, Duty duty) {
        this.poolName = poolName;
        this.role = role;
        this.threads = threads;
        this.duty = duty;
    }

    /** Returns false if there was no thread, and none could be started. Runs no user code. */
    public synchronized boolean wake() {
        try {
            if (thread == null && !closed) {
                thread = threads.startHelper(role, true, this::run);
            } else {
                unpark();
            }
            return true;
        } catch (OutOfMemoryError noThread) {
            return false;
        }
    }

    /** Cuts a {@link #park} short. */
    public void unpark() {
        LockSupport.unpark(thread);
    }

    /** For the thread itself. Like any park, it may return early. */
    public void park(long nanos) {
        Thread.interrupted();
        LockSupport.parkNanos(this, nanos);
    }

    public boolean isClosed() {
        return closed;
    }

    public synchronized void close() {
        closed = true;
        unpark();
    }

    private void run() {
        synchronized (this) {
            thread = Thread.currentThread(); // So that no unpark is lost while its starter waits for a CPU.
        }
        do {
            try {
                duty.work();
            } catch (Throwable failure) {
                Log.write(Level.ERROR, poolName, "the " + role + " failed, and carries on", failure);
                park(RETRY_NANOS);
            }
            duty.standDown();
        } while (sleep());
    }

    /** Returns false if the thread is to end. */
    private boolean sleep() {
        long until = System.nanoTime() + duty.keepAliveNanos();
        Thread.interrupted();
        // A host that cleans up interrupts daemon threads and waits for them.
        while (!duty.isWanted() && !closed && until - System.nanoTime() > 0 && !Thread.interrupted()) {
            LockSupport.parkNanos(this, until - System.nanoTime());
        }
        synchronized (this) {
            thread = duty.isWanted() && !closed ? thread : null;
            return thread != null;
        }
    }
}
