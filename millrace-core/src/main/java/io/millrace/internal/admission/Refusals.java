package io.millrace.internal.admission;

import io.millrace.PoolState;
import io.millrace.Priority;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.worker.Wakeups;
import io.millrace.internal.worker.WorkerSet;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Counts refusals, tells the listeners, and builds the exception. */
public final class Refusals {
    private final PoolContext context;
    private final WorkerSet workers;
    private final Wakeups wakeups;

    /** Works out the task's name only if asked, since refusals come in floods. */
    private record Refused(Route route, @Nullable Object work) implements TaskInfo {
        @Override
        public String poolName() {
            return route.context.name;
        }

        @Override
        public String taskName() {
            return route.nameOf(work);
        }

        @Override
        public Priority priority() {
            return route.level.priority;
        }

        @Override
        public Optional<String> groupName() {
            return Optional.ofNullable(route.groupName());
        }

        @Override
        public OptionalInt tenantHash() {
            return route.tenantHash();
        }
    }

    public Refusals(PoolContext context, WorkerSet workers, Wakeups wakeups) {
        this.context = context;
        this.workers = workers;
        this.wakeups = wakeups;
    }

    void count(Route route, Object entry, Reason reason) {
        route.counters.countRefusal(reason);
        wakeups.wakeWatchdog();
        if (context.observers.any()) {
            context.observers.refused(new Refused(route, Job.workOf(entry)), reason);
        }
        if (context.hooks.listening) {
            TaskInfo task = route.describe(route.nameOf(Job.workOf(entry)));
            context.hooks.tell(listener -> listener.onRefused(task, reason));
        }
    }

    /** Returns the exception for the caller to throw. */
    public TaskRejectedException refuse(Route route, Object entry, Reason reason, @Nullable Throwable cause) {
        count(route, entry, reason);
        return exception(route, entry, reason, cause);
    }

    TaskRejectedException exception(Route route, Object entry, Reason reason, @Nullable Throwable cause) {
        PoolState state = context.runState.state();
        String message =
                "Pool " + Text.quote(context.name) + " (" + state.name().toLowerCase(Locale.ROOT)
                        + (context.runState.isPaused() ? ", paused" : "") + ", " + workers.live() + " of "
                        + workers.currentMaximum() + " threads) refused task "
                        + Text.quote(route.nameOf(Job.workOf(entry))) + ": "
                        + explain(route, reason);
        return new TaskRejectedException(message, context.name, state, reason, cause);
    }

    private String explain(Route route, Reason reason) {
        String group = route.groupName();
        String queue = (group == null
                        ? "its " + route.level.priority + " queue"
                        : "the " + route.level.priority + " queue of group " + Text.quote(group))
                + " (capacity " + route.level.capacity() + ")";
        return switch (reason) {
            case QUEUE_FULL -> queue + " is full";
            case TIMED_OUT -> queue + " stayed full for as long as the submitter could wait";
            case INTERRUPTED -> "the submitter was interrupted while " + queue + " was full";
            case SHUT_DOWN ->
                route.isScopeClosed()
                        ? "the executor or scope that it came through has been shut down"
                        : "it has been shut down";
            case PROPAGATOR_FAILED -> "a context propagator threw";
            case NO_THREAD -> "it could not start a thread";
            case LIMIT_REACHED ->
                "it is at its limit of " + LiveSettings.BEYOND_CAPACITY + " tasks beyond the capacity, or of "
                        + LiveSettings.MAX_TIMERS + " pending timers";
        };
    }
}
