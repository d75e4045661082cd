package io.millrace.internal.engine;

import io.millrace.PoolState;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException;
import io.millrace.TaskRejectedException.Reason;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Counts refusals, tells the listeners, and words the exception. */
final class Refusals {
    private final Engine engine;

    Refusals(Engine engine) {
        this.engine = engine;
    }

    void count(View view, Object entry, Reason reason) {
        engine.counters.rejected.increment();
        engine.watchdog.examiner.countRefusal(reason);
        engine.watchdog.wake();
        engine.observers.refused(view, entry, reason);
        if (engine.hooks.listening) {
            TaskInfo task = view.describe(nameOf(view, entry));
            engine.hooks.tell(listener -> listener.onRefused(task, reason));
        }
    }

    /** Returns the exception for the caller to throw. */
    TaskRejectedException refuse(View view, Object entry, Reason reason, @Nullable Throwable cause) {
        count(view, entry, reason);
        return exception(view, entry, reason, cause);
    }

    TaskRejectedException exception(View view, Object entry, Reason reason, @Nullable Throwable cause) {
        PoolState state = engine.lifecycle.state();
        String message = "Pool " + Log.quote(engine.name) + " (" + state.name().toLowerCase(Locale.ROOT)
                + (engine.queues.has(RunQueues.PAUSED) ? ", paused" : "") + ", " + engine.workers.live() + " of "
                + engine.limits.maxThreads + " threads) refused task " + Log.quote(nameOf(view, entry)) + ": "
                + explain(view, reason);
        return new TaskRejectedException(message, engine.name, state, reason, cause);
    }

    private String explain(View view, Reason reason) {
        String queue = "its " + view.backlog.priority + " queue (capacity " + engine.limits.capacity + ")";
        return switch (reason) {
            case QUEUE_FULL -> queue + " is full";
            case TIMED_OUT -> queue + " stayed full for as long as the submitter could wait";
            case INTERRUPTED -> "the submitter was interrupted while " + queue + " was full";
            case SHUT_DOWN -> "it has been shut down";
            case PROPAGATOR_FAILED -> "a context propagator threw";
            case NO_THREAD -> "it could not start a thread";
            case LIMIT_REACHED ->
                "it is at its limit of " + Limits.BEYOND_CAPACITY + " tasks beyond the capacity, or of "
                        + Timers.MAX_PENDING + " pending timers";
        };
    }

    private static String nameOf(View view, Object entry) {
        return view.nameOf(entry instanceof Job<?> job ? job.work : entry);
    }
}
