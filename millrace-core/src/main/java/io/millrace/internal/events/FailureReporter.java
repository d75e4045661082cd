package io.millrace.internal.events;

import io.millrace.internal.exit.JvmExit;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Threads;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The helper thread that makes the reports which {@link Failures} defers, and the shutdown hook that makes them if the
 * JVM exits first. Both exist only while a report is pending, so that a pool that was never closed can be collected.
 */
final class FailureReporter {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(60);

    /** A handler that hangs must not keep the JVM from exiting. */
    private static final long EXIT_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** Gets the records of collected futures. Anything else in it only wakes the thread. */
    final ReferenceQueue<Object> queue = new ReferenceQueue<>();

    private final String poolName;
    private final Threads threads;
    private final Failures failures;

    // Written under this object's lock.
    private volatile @Nullable Thread thread;
    private volatile boolean closed;
    private volatile boolean exiting;
    private @Nullable Thread hook;

    /** Whether the thread may be waiting with no deadline for logging counts. It sets this and then checks for one. */
    private volatile boolean needsWakeUp;

    FailureReporter(String poolName, Threads threads, Failures failures) {
        this.poolName = poolName;
        this.threads = threads;
        this.failures = failures;
    }

    /** Call after deferring a report. Returns false if there will be no later chance, so that it must be made now. */
    boolean standBy() {
        if (thread == null) {
            start();
        }
        return !closed && !exiting;
    }

    /** Like {@link #standBy}, for a report that is due at a time. */
    boolean expectWork() {
        if (needsWakeUp) {
            needsWakeUp = false;
            wake();
        }
        return standBy();
    }

    boolean isClosed() {
        return closed;
    }

    /** Not an interrupt, which could land in the user's handler. */
    void wake() {
        new PhantomReference<>(this, queue).enqueue();
    }

    private synchronized void start() {
        if (thread != null || closed || exiting) {
            return;
        }
        addHook();
        try {
            thread = exiting ? null : threads.startHelper("failures", true, this::run);
        } catch (Throwable noThread) {
            // The next failure tries again, and termination or the hook reports whatever is left.
        }
    }

    private void addHook() {
        if (hook != null) {
            return;
        }
        try {
            // In the root group, which is never destroyed: a hook that fails to start keeps others from starting.
            Thread made = new Thread(rootGroup(), this::reportAtExit, poolName + "-failures-at-exit", 0, false);
            made.setContextClassLoader(null);
            Runtime.getRuntime().addShutdownHook(made);
            hook = made;
        } catch (IllegalStateException hooksAreRunning) {
            exiting = true;
        } catch (SecurityException notAllowed) {
            // Reports are still made on collection and at termination.
        }
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    private void removeHook() {
        try {
            if (hook != null) {
                Runtime.getRuntime().removeShutdownHook(hook);
            }
        } catch (IllegalStateException hooksAreRunning) {
            exiting = true;
        }
        hook = null;
    }

    private void run() {
        while (!closed && !exiting) {
            try {
                if (!serve() && retireIfIdle()) {
                    return;
                }
            } catch (InterruptedException hostIsEnding) {
                // As mvn exec:java does when the program is over; it then waits for this thread.
                failures.flush();
                if (retireIfIdle()) {
                    return;
                }
            }
        }
    }

    /** Waits for one thing to do, and does it. Returns false if nothing came. */
    private boolean serve() throws InterruptedException {
        needsWakeUp = true;
        long nanos = failures.log.nanosUntilCounts();
        boolean counting = nanos != LiveSettings.FOREVER;
        if (counting) {
            needsWakeUp = false;
        }
        Object next = nanos <= 0 ? null : queue.remove(1 + TimeUnit.NANOSECONDS.toMillis(Math.min(nanos, IDLE_NANOS)));
        if (next instanceof UnreadFailures.Unread unread) {
            unread.report();
        } else if (next != null) {
            failures.unread.noteCollection();
        } else if (counting) {
            failures.log.writeCounts();
        }
        if (next instanceof UnreadFailures.Unread || counting) {
            Thread.interrupted(); // A handler may have left it set.
        }
        return next != null || counting;
    }

    private synchronized boolean retireIfIdle() {
        thread = null;
        if (failures.unread.isEmpty() && failures.log.nanosUntilCounts() == LiveSettings.FOREVER) {
            removeHook();
            return true;
        }
        thread = Thread.currentThread();
        return false;
    }

    /** The handler may call {@code System.exit}, which on a hook would never return. So it runs on a helper. */
    private void reportAtExit() {
        Thread running;
        synchronized (this) {
            exiting = true;
            running = thread;
        }
        wake();
        long deadline = System.nanoTime() + EXIT_NANOS;
        try {
            awaitEnd(running, deadline - EXIT_NANOS / 2);
            if (!closed) {
                awaitEnd(threads.startHelper("failures", true, failures::flush), deadline);
            }
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }

    private static void awaitEnd(@Nullable Thread helper, long deadline) throws InterruptedException {
        while (helper != null && helper.isAlive() && deadline - System.nanoTime() > 0 && !JvmExit.holds(helper)) {
            TimeUnit.NANOSECONDS.timedJoin(helper, JvmExit.LOOK_NANOS);
        }
    }

    void close() {
        synchronized (this) {
            closed = true;
            removeHook();
        }
        wake();
    }
}
