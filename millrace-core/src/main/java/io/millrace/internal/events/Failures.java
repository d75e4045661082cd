package io.millrace.internal.events;

import io.millrace.Finding.Kind;
import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.ReportedException;
import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.Threads;
import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the user of failures that no future will show them. Nothing here throws. */
public final class Failures {
    public final RecentFailures recent = new RecentFailures();
    public final PeriodicTrouble periodic = new PeriodicTrouble();
    public final UnreadFailures unread;
    final FailureLog log;
    private final Threads threads;
    private final FailureReporter reporter;
    private final @Nullable Consumer<TaskFailure> handler;

    private record Report(
            String poolName,
            String taskName,
            Priority priority,
            Optional<String> groupName,
            Kind kind,
            Throwable cause,
            boolean endedSchedule)
            implements TaskFailure {}

    Failures(PoolConfig config, Threads threads) {
        this.threads = threads;
        handler = config.onFailure().orElse(null);
        reporter = new FailureReporter(config.name(), threads, this);
        unread = new UnreadFailures(this, reporter);
        log = new FailureLog(config.name(), reporter::expectWork);
    }

    /** For a task that runs once. */
    public void report(TaskInfo task, TaskFailure.Kind kind, Throwable cause) {
        if (reportRun(task, kind, cause, false) && handler == null && kind == TaskFailure.Kind.THROWN) {
            tellUncaughtExceptionHandler(cause);
        }
    }

    /** For one run of a periodic task. Returns whether the failure was logged. */
    public boolean reportRun(TaskInfo task, TaskFailure.Kind kind, Throwable thrown, boolean endedSchedule) {
        Throwable cause = causeOf(thrown);
        if (handler != null) {
            try {
                handler.accept(new Report(
                        task.poolName(),
                        task.taskName(),
                        task.priority(),
                        task.groupName(),
                        kind,
                        cause,
                        endedSchedule));
                return false;
            } catch (Throwable handlerFailure) {
                log.write(Level.ERROR, "the onFailure handler", " threw", handlerFailure);
            }
        }
        if (thrown instanceof ReportedException) {
            return false;
        }
        String what = switch (kind) {
            case THROWN -> " failed";
            case EXPIRED -> " timed out";
            case UNREAD -> " failed, and nobody read its future";
            case NEVER_STARTED -> " never started";
        };
        String subject = "task " + Text.quote(task.taskName())
                + task.groupName()
                        .map(group -> " of group " + Text.quote(group))
                        .orElse("");
        if (endedSchedule) {
            // With its name in the predicate it is like no other task's failure, so each ended schedule is named.
            log.write(Level.ERROR, "periodic ", subject + what + ", and its schedule has ended", cause);
        } else {
            log.write(Level.ERROR, subject, what, cause);
        }
        return true;
    }

    /** What a task threw, seen through the wrapper with which a framework says that it has reported that. */
    public static Throwable causeOf(Throwable thrown) {
        return thrown instanceof ReportedException && thrown.getCause() != null ? thrown.getCause() : thrown;
    }

    /** Finds the handler that a JDK pool's dying worker would: the one from the thread factory, or the JVM's. */
    private void tellUncaughtExceptionHandler(Throwable cause) {
        Thread thread = Thread.currentThread();
        Thread.UncaughtExceptionHandler own = threads.isOwn(thread) ? thread.getUncaughtExceptionHandler() : null;
        Thread.UncaughtExceptionHandler uncaught =
                own == null || own instanceof ThreadGroup ? Thread.getDefaultUncaughtExceptionHandler() : own;
        try {
            if (uncaught != null) {
                uncaught.uncaughtException(thread, cause);
            }
        } catch (Throwable handlerFailure) {
            log.write(Level.ERROR, "the uncaught-exception handler", " threw", handlerFailure);
        }
    }

    /** Reports all that has been deferred. */
    void flush() {
        unread.reportAll();
        log.writeCounts();
    }

    /** For termination. */
    public void close() {
        reporter.close();
        flush();
    }
}
