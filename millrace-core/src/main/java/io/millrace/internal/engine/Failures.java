package io.millrace.internal.engine;

import io.millrace.PoolConfig;
import io.millrace.Priority;
import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import java.lang.System.Logger.Level;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the user of failures that no future will show them. Nothing here throws. */
final class Failures {
    final UnreadFailures unread;
    private final @Nullable Consumer<TaskFailure> handler;

    private record Report(String poolName, String taskName, Priority priority, Kind kind, Throwable cause)
            implements TaskFailure {}

    Failures(PoolConfig config, Threads threads) {
        handler = config.onFailure().orElse(null);
        unread = new UnreadFailures(this, threads);
    }

    void report(TaskInfo task, TaskFailure.Kind kind, Throwable cause) {
        if (handler != null) {
            try {
                handler.accept(new Report(task.poolName(), task.taskName(), task.priority(), kind, cause));
                return;
            } catch (Throwable handlerFailure) {
                Log.write(Level.ERROR, task.poolName(), "the onFailure handler threw", handlerFailure);
            }
        }
        String what = switch (kind) {
            case THROWN -> " failed";
            case EXPIRED -> " timed out";
            case UNREAD -> " failed, and nobody read its future";
            case NEVER_STARTED -> " never started";
        };
        Log.write(Level.ERROR, task.poolName(), "task " + Log.quote(task.taskName()) + what, cause);
    }
}
