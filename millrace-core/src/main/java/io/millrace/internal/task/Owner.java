package io.millrace.internal.task;

import io.millrace.TaskFailure;
import io.millrace.TaskInfo;
import io.millrace.internal.events.Failures;
import io.millrace.internal.support.Cancellations;
import io.millrace.internal.support.Outcome;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Something larger that a task works for, and that must learn how the task ends. */
public interface Owner {
    /**
     * Called once, when the outcome is decided.
     *
     * @return whether a future now carries the failure, so that it need not be reported
     */
    boolean taskEnded(Outcome outcome, @Nullable Throwable cause);

    /** Called once, when the task has returned or can no longer start. That may be before or after it ends. */
    default void taskCleanedUp() {}

    /** Reports a failure of its task that no future carries. */
    default void report(Failures failures, TaskInfo task, TaskFailure.Kind kind, Throwable cause) {
        failures.report(task, kind, cause);
    }

    /**
     * The owner of tasks that are parts of one future's work, as from {@code asPartOf}. If the pool ends a part, that
     * future ends too.
     *
     * @param outer the larger work that the view was already a part of
     */
    record Aggregate(CompletableFuture<?> future, @Nullable Aggregate outer) implements Owner {
        Aggregate(CompletableFuture<?> future) {
            this(future, null);
        }

        /** Runs the action when the future completes, ahead of the user's callbacks. */
        void runFirstOnCompletion(Runnable action) {
            if (future instanceof PoolFuture<?> own) {
                own.onCompletion((value, failure) -> action.run());
            } else {
                CompletableFuture<?> unused = future.whenComplete((value, failure) -> action.run());
            }
        }

        @Override
        public boolean taskEnded(Outcome outcome, @Nullable Throwable cause) {
            boolean carried = false;
            try {
                carried = outcome.cancels()
                        ? Cancellations.cancel(future)
                        : !outcome.ranToItsEnd() && cause != null && future.completeExceptionally(cause);
            } finally {
                carried |= outer != null && outer.taskEnded(outcome, cause);
            }
            return carried;
        }
    }
}
