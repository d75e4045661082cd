package io.millrace.internal.admission;

import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.group.GroupLevel;
import io.millrace.internal.group.Permit;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Options;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Scope;
import io.millrace.internal.task.ScopedTask;
import io.millrace.internal.worker.ContextTask;
import io.millrace.internal.worker.IdleWorkers;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.RunQueues;
import io.millrace.internal.worker.Worker;
import io.millrace.internal.worker.WorkerSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Accepts each task or refuses it. An entry is a bare {@link Runnable} or a {@link Job}.
 *
 * <p>The fast path is one push or one CAS, then a check for an idle worker. Where that will not do, {@link Placement}
 * counts exactly. Only if that finds no room is the pool full, and {@link OverflowPolicy} decides.
 */
public final class Admission {
    private final PoolContext context;
    private final WorkerSet workers;
    private final RunQueues queues;
    private final IdleWorkers idle;
    private final Refusals refusals;
    private final Placement placement;
    private final OverflowPolicy overflowPolicy;

    public Admission(
            PoolContext context,
            WorkerSet workers,
            RunQueues queues,
            IdleWorkers idle,
            Refusals refusals,
            Placement placement,
            OverflowPolicy overflowPolicy) {
        this.context = context;
        this.workers = workers;
        this.queues = queues;
        this.idle = idle;
        this.refusals = refusals;
        this.placement = placement;
        this.overflowPolicy = overflowPolicy;
    }

    /** Whether the fast path may be used: the pool is running, and has a worker. */
    private boolean isOpen() {
        return workers.live() > 0 && context.runState.accepts(false);
    }

    /**
     * Queues as many of a batch as the fast path has room for, with one CAS a segment. Returns the index of the first
     * task not queued.
     */
    int offerRun(Route route, Runnable[] tasks, int from) {
        if (from == tasks.length
                || !route.takesBareTasks()
                || route.group() != null
                || !isOpen()
                || Worker.current() != null) {
            return from;
        }
        int next = route.level.lane.offerAll(tasks, from, context.settings().capacity);
        if (next > from) {
            placement.signalQueued(route.level, true);
        }
        return next;
    }

    /**
     * Queues a job of a batch from outside the pool, if the fast path will take it. The caller must call {@link
     * #signalQueued} before it waits or runs user code.
     */
    public boolean offerWithoutSignal(Route route, Job<?> job) {
        Options options = route.options;
        return route.key == null
                && route.group() == null
                && options.scope == null
                && !options.longLived
                && !options.hasTimeout()
                && Worker.current() == null
                && isOpen()
                && route.level.lane.offer(job, job, context.settings().capacity);
    }

    public void signalQueued(Route route) {
        placement.signalQueued(route.level, true);
    }

    /** Adds a bare task to its key's {@code KeyBatch}. Returns false if it needs a job of its own. */
    public boolean follow(Route route, Runnable task) {
        return route.key != null
                && route.mayGoBare()
                && route.level == queues.normal
                && placement.follow(route.key, route, task);
    }

    public void execute(Route route, Runnable task) {
        if (!placeQuickly(route, task, null)) {
            admit(route, asEntry(route, task), LiveSettings.FOREVER);
        }
    }

    /** Gives the task a job only if the fast path will not take it, since the overflow policies know jobs. */
    public void executeInContext(Route route, Runnable task) {
        CapturedContext captured = context.hooks.capture();
        if (!placeQuickly(route, new ContextTask(task, route.options.name, captured), null)) {
            admit(route, route.newDetachedJob(task, captured), LiveSettings.FOREVER);
        }
    }

    public void submit(Route route, Job<?> job) {
        submit(route, job, LiveSettings.FOREVER);
    }

    /** Waits for room for at most {@code maxWait}, even if the policy would wait longer. */
    public void submit(Route route, Job<?> job, long maxWait) {
        Scope scope = route.options.scope;
        if (scope == null) {
            place(route, job, maxWait);
        } else {
            submitInScope(route, ((RichJob<?>) job).placeIn(scope), job, () -> place(route, job, maxWait));
        }
    }

    /** Adds a task to its scope, then calls {@code submit} to queue or schedule it. Throws if it is refused. */
    public void submitInScope(Route route, ScopedTask task, Object entry, Runnable submit) {
        boolean unused = tryInScope(route, task, entry, () -> {
            submit.run();
            return true;
        });
    }

    private boolean tryInScope(Route route, ScopedTask task, Object entry, BooleanSupplier submit) {
        return task.submit(route.isContinuation(), submit, () -> refusals.refuse(route, entry, Reason.SHUT_DOWN, null));
    }

    private void place(Route route, Job<?> job, long maxWait) {
        if (placement.handToNewThread(route, job)) {
            return;
        }
        if (route.key != null || !placeQuickly(route, job, job)) {
            admit(route, job, maxWait);
        } else if (route.options.hasTimeout() || job instanceof GroupJob) {
            ((RichJob<?>) job).onQueued();
        }
    }

    public boolean tryAdmit(Route route, Object entry) {
        Scope scope = route.options.scope;
        return scope == null
                ? tryPlace(route, entry)
                : tryInScope(route, ((RichJob<?>) entry).placeIn(scope), entry, () -> tryPlace(route, entry));
    }

    /** In a group, only the fast path takes a task that has no job. */
    private static Object asEntry(Route route, Object task) {
        return route.group() != null && task instanceof Runnable bare ? route.newDetachedJob(bare, null) : task;
    }

    private boolean tryPlace(Route route, Object task) {
        if (task instanceof Runnable && placeQuickly(route, task, null)) {
            return true;
        }
        Object entry = asEntry(route, task);
        if (placement.handToNewThread(route, entry)
                || placeExactly(route, entry)
                || placement.placeWithThread(route, entry, true)) {
            return true;
        }
        refusals.count(route, entry, Reason.QUEUE_FULL);
        return false;
    }

    /** Queues a timer that is due at once, which like any timer is not subject to the capacity. */
    public void submitDue(Route route, RichJob<?> job) {
        requireWorker(route, job, route.options.continuation);
        placement.placeBeyondCapacity(route, job, route.options.continuation);
    }

    /** The fast path: a worker's own deque, or the main lane. False only means that the slow path must decide. */
    private boolean placeQuickly(Route route, Object entry, @Nullable Job<?> job) {
        LevelQueue level = route.level;
        LiveSettings settings = context.settings();
        Worker worker = Worker.current();
        if (worker != null && worker.outbox.level == level && settings.buffered) {
            return context.runState.accepts(false) && worker.push(entry, route.options.fork);
        }
        if (level instanceof GroupLevel ofGroup) {
            return placeInGroup(route, ofGroup, entry, job);
        }
        boolean needsOutbox = worker != null && (settings.maxThreads > 1 || worker.context != context);
        if (needsOutbox || !isOpen() || !level.lane.offer(entry, job, settings.capacity)) {
            return false;
        }
        placement.signalQueued(level, true);
        return true;
    }

    private boolean placeInGroup(Route route, GroupLevel level, Object entry, @Nullable Job<?> job) {
        if (!isOpenFor(route)) {
            return false;
        }
        if (route.tenant == null && placement.groups.dispatcher.startUnqueued(level, entry, (GroupJob<?>) job)) {
            return true;
        }
        // Children and follow-ups need jobs, so that they can be found when a task waits for them.
        boolean placed = Worker.current() == null
                && Permit.current() == null
                && (job != null
                        ? level.lane.offer(job, job, level.capacity())
                        : !level.group.followUps.needsJob(entry)
                                && level.group.queue.offerBare(level, (Runnable) entry, route.tenant));
        if (placed) {
            placement.signalQueued(level, true);
        }
        return placed;
    }

    /** Virtual threads need no worker. */
    private boolean isOpenFor(Route route) {
        return isVirtual(route) ? context.runState.accepts(false) : isOpen();
    }

    private static boolean isVirtual(Route route) {
        return route.level instanceof GroupLevel level && level.group.virtual;
    }

    /** The slow path. */
    private void admit(Route route, Object entry, long maxWait) {
        if (!placeExactly(route, entry)) {
            overflowPolicy.apply(route, entry, maxWait);
        }
    }

    /** Returns false if the lane is full. */
    private boolean placeExactly(Route route, Object entry) {
        boolean continuation = route.isContinuation();
        requireWorker(route, entry, continuation);
        if (continuation) {
            placement.placeBeyondCapacity(route, entry, true);
            return true;
        }
        return placement.place(route, entry, route.level.capacity());
    }

    /** With no worker at all, a task is refused with the cause, and not left to wait for one that may never come. */
    private void requireWorker(Route route, Object entry, boolean continuation) {
        if (!isOpenFor(route)) {
            if (!context.runState.accepts(continuation)
                    && !(context.runState.accepts(true) && HandOvers.allow(context, route.group(), entry))) {
                throw refusals.refuse(route, entry, Reason.SHUT_DOWN, null);
            }
            Throwable failure = isVirtual(route) ? null : idle.starter.ensureOne();
            if (failure != null) {
                throw refusals.refuse(route, entry, Reason.NO_THREAD, failure);
            }
        }
    }
}
