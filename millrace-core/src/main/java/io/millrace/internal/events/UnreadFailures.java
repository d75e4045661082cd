package io.millrace.internal.events;

import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reports the failure of a future that nobody read, once the future is collected, the pool terminates or the JVM exits.
 * Whoever removes a record from its set owns it, so each is reported at most once.
 *
 * <p>Memory is bounded in two ways. Only the newest failures are kept in full, and the rest take a small, fixed size
 * for each future that has not been collected. And once there are many, whoever adds one also reports some whose
 * futures have been collected, so a slow handler holds back the failing tasks and no backlog grows.
 */
public final class UnreadFailures {
    static final int MAX_COMPLETE = 4_096;

    private static final int REPORTS_PER_ADD = 2;
    private static final ThreadLocal<@Nullable Boolean> HELPING = new ThreadLocal<>();

    private final Failures failures;
    private final FailureReporter reporter;

    // Guarded by this object, and oldest first.
    private final Set<Unread> complete = new LinkedHashSet<>();
    private Set<Unread> brief = new LinkedHashSet<>();

    /** Enqueued by the next collection. Guarded by this object. */
    private @Nullable Reference<Object> sentinel;

    public final class Unread extends PhantomReference<Object> {
        private final TaskInfo task;
        private final KeptFailure cause;
        private final ReadMark readMark;

        Unread(Object future, TaskInfo task, KeptFailure cause, ReadMark readMark) {
            super(future, reporter.queue);
            this.task = task;
            this.cause = cause;
            this.readMark = readMark;
        }

        public void dismiss() {
            remove(this);
            clear();
        }

        void report() {
            if (remove(this) && readMark.set()) {
                failures.report(task, TaskFailure.Kind.UNREAD, cause.get());
            }
        }
    }

    UnreadFailures(Failures failures, FailureReporter reporter) {
        this.failures = failures;
        this.reporter = reporter;
    }

    /** A future that fails after termination is not tracked: no reporter is left, and whoever failed it knows. */
    public @Nullable Unread track(Object future, TaskInfo task, Throwable cause, ReadMark readMark) {
        if (reporter.isClosed() || readMark.isSet()) {
            return null;
        }
        Unread unread = new Unread(future, task, new KeptFailure(cause), readMark);
        Unread oldest;
        try {
            oldest = add(unread);
        } finally {
            Reference.reachabilityFence(future); // If it were collected before it is listed, nobody would report it.
        }
        if (!reporter.standBy()) {
            unread.report();
        }
        if (oldest != null) {
            oldest.cause.shrink();
            helpToReport();
        }
        return unread;
    }

    /** Returns the oldest record, if it must now be shrunk. */
    private synchronized @Nullable Unread add(Unread unread) {
        complete.add(unread);
        if (unread.cause.mayPinFuture()) {
            awaitCollection();
        }
        if (complete.size() <= MAX_COMPLETE) {
            return null;
        }
        Unread oldest = complete.iterator().next();
        brief.add(oldest);
        complete.remove(oldest);
        return oldest;
    }

    private synchronized boolean remove(Unread unread) {
        if (!brief.remove(unread)) {
            return complete.remove(unread);
        }
        if (brief.isEmpty()) {
            brief = new LinkedHashSet<>(); // A table never shrinks.
        }
        return true;
    }

    private void helpToReport() {
        if (HELPING.get() != null) {
            return; // The handler has itself failed a future.
        }
        HELPING.set(true);
        try {
            for (int i = 0; i < REPORTS_PER_ADD; i++) {
                Reference<?> collected = reporter.queue.poll();
                if (collected instanceof Unread unread) {
                    unread.report();
                } else if (collected != null) {
                    reporter.wake(); // It was meant for the reporter.
                }
            }
        } finally {
            HELPING.remove();
        }
    }

    private void awaitCollection() {
        if (sentinel == null) {
            sentinel = new PhantomReference<>(new Object(), reporter.queue);
        }
    }

    /** After a collection, lets go of the exceptions that may be what kept their futures alive. */
    synchronized void noteCollection() {
        if (sentinel == null || !sentinel.refersTo(null)) {
            return;
        }
        sentinel = null;
        for (Unread unread : complete) {
            if (!unread.refersTo(null)) {
                unread.cause.futureSurvivedCollection();
                if (unread.cause.mayPinFuture()) {
                    awaitCollection();
                }
            }
        }
    }

    synchronized boolean isEmpty() {
        return complete.isEmpty() && brief.isEmpty();
    }

    void reportAll() {
        List<Unread> all;
        synchronized (this) {
            all = new ArrayList<>(brief);
            all.addAll(complete);
        }
        for (Unread unread : all) {
            unread.report();
        }
    }
}
