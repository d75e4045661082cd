package io.millrace.internal.admission;

import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.Priority;
import io.millrace.TaskInfo;
import io.millrace.TaskRejectedException;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.group.Group;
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
                        + (context.runState.isPaused() ? ", paused" : "") + ", " + threads(route) + ") refused task "
                        + Text.quote(route.nameOf(Job.workOf(entry))) + ": "
                        + explain(route, reason);
        return new TaskRejectedException(message, context.name, state, reason, cause);
    }

    /** The threads that the task would have had one of, or for virtual ones, each limit that applies to it. */
    private String threads(Route route) {
        Group group = route.group();
        if (group == null || !group.virtual) {
            return workers.live() + " of " + workers.currentMaximum() + " threads";
        }
        PoolConfig pool = context.settings().config;
        boolean limitIsShared = pool.virtualThreads() && pool.maxThreadsChosen();
        int inUse = limitIsShared ? route.poolsGroups().countVirtualThreads() : group.threadsAtLeast();
        String ofPool = inUse + " of " + pool.maxConcurrency() + " virtual threads";
        if (!group.declared || (limitIsShared && group.settings().config.limit().isEmpty())) {
            return ofPool;
        }
        return (limitIsShared ? ofPool + ", " : "") + group.runningAtLeast() + " of " + group.limit()
                + " tasks running in group "
                + Text.quote(group.settings().config.name());
    }

    private String explain(Route route, Reason reason) {
        // A host's limit becomes a capacity of 0, and its user knows of no queue.
        boolean queues = route.level.capacity() > 0;
        String group = route.groupName();
        String queue = (group == null
                        ? "its " + route.level.priority + " queue"
                        : "the " + route.level.priority + " queue of group " + Text.quote(group))
                + " (capacity " + route.level.capacity() + ")";
        return switch (reason) {
            case QUEUE_FULL ->
                queues
                        ? queue + " is full"
                        : "the task could not start at once, and "
                                + (group == null ? "the pool" : "group " + Text.quote(group)) + " lets none wait";
            case TIMED_OUT ->
                (queues ? queue + " stayed full" : "the task could not start")
                        + " for as long as the submitter could wait";
            case INTERRUPTED ->
                "the submitter was interrupted while " + (queues ? queue + " was full" : "the task could not start");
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
