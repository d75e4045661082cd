package io.millrace.internal.engine;

import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Reports the failure of a future that nobody read, once the future is collected or the pool terminates. Whoever
 * removes a record from the set owns it, so each is reported at most once.
 */
final class UnreadFailures {
    private static final long IDLE_MILLIS = 60_000;

    private final Failures failures;
    private final Threads threads;
    private final Set<Unread> outstanding = ConcurrentHashMap.newKeySet();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private volatile @Nullable Thread reporter;
    private volatile boolean closed;

    final class Unread extends PhantomReference<Object> {
        private final TaskInfo task;
        private final Throwable cause;
        private final Receipt receipt;

        Unread(Object future, TaskInfo task, Throwable cause, Receipt receipt) {
            super(future, collected);
            this.task = task;
            this.cause = cause;
            this.receipt = receipt;
        }

        void dismiss() {
            outstanding.remove(this);
            clear();
        }

        private void report() {
            if (outstanding.remove(this) && receipt.sign()) {
                failures.report(task, TaskFailure.Kind.UNREAD, cause);
            }
        }
    }

    UnreadFailures(Failures failures, Threads threads) {
        this.failures = failures;
        this.threads = threads;
    }

    /** A future that fails after termination has no one left to watch it, and its own completer knows of it. */
    @Nullable
    Unread track(Object future, TaskInfo task, Throwable cause, Receipt receipt) {
        if (closed) {
            return null;
        }
        Unread unread = new Unread(future, task, cause, receipt);
        outstanding.add(unread);
        if (reporter == null) {
            startReporter();
        }
        return unread;
    }

    private synchronized void startReporter() {
        if (reporter == null && !closed) {
            try {
                reporter = threads.startHelper("failures", true, this::reportCollected);
            } catch (Throwable noThread) {
                // The next failure tries again, and termination reports whatever is left.
            }
        }
    }

    private void reportCollected() {
        while (!closed) {
            try {
                if (collected.remove(IDLE_MILLIS) instanceof Unread unread) {
                    unread.report();
                } else if (retireIfIdle()) {
                    return;
                }
            } catch (InterruptedException stray) {
                // Only closing ends this thread.
            }
        }
    }

    /** Ending when idle lets a pool that was never closed be collected. */
    private synchronized boolean retireIfIdle() {
        reporter = null;
        if (outstanding.isEmpty()) {
            return true;
        }
        reporter = Thread.currentThread();
        return false;
    }

    void reportAllAndClose() {
        synchronized (this) {
            closed = true;
        }
        // Wakes the reporter without an interrupt, which could land in the user's handler.
        new PhantomReference<>(this, collected).enqueue();
        outstanding.forEach(Unread::report);
    }
}
