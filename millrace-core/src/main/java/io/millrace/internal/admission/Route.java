package io.millrace.internal.admission;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.TaskPool;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.gate.Key;
import io.millrace.internal.gate.KeyedJob;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.GroupJob;
import io.millrace.internal.group.GroupLevel;
import io.millrace.internal.group.Groups;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.support.RetryBudget;
import io.millrace.internal.support.RunState;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Options;
import io.millrace.internal.task.Origin;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Scope;
import io.millrace.internal.worker.LevelQueue;
import io.millrace.internal.worker.Scheduler;
import io.millrace.internal.worker.Worker;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * What admission needs to know of a {@code View}: its {@link Origin}, the key that orders its tasks, and the queue in
 * which they wait.
 */
public abstract class Route extends Origin implements Groups.OfPool {
    public final @Nullable Key key;
    public final @Nullable Key tenant;
    public final LevelQueue level;

    /** Whether a plain {@link Job} is enough for its tasks, unless they have a key. */
    protected final boolean plain;

    /** Whether its tasks are plain, and a worker may keep them in its deque. */
    private final boolean fitsDeque;

    protected Route(PoolContext context, Options options, @Nullable Key key, @Nullable Key tenant, LevelQueue level) {
        super(context, options, level instanceof GroupLevel own ? own.group.counters : context.counters);
        this.tenant = tenant;
        this.key = key;
        this.level = level;
        plain = options.fitPlainJob() && !context.hooks.any;
        fitsDeque = plain && key == null && options.priority == Priority.NORMAL && !(level instanceof GroupLevel);
    }

    /** The workers and queues of the pool that a future belongs to. */
    public static Scheduler schedulerOf(PoolFuture<?> future) {
        return ((Route) future.origin).scheduler();
    }

    public abstract Scheduler scheduler();

    public abstract TaskPool pool();

    /** The route of a bare task in the same queue, which was submitted with nothing but a priority. */
    public abstract Route forBareTasks();

    /** Whether a task that the current thread submits carries on work that was accepted before. */
    final boolean isContinuation() {
        RunState pool = context.runState;
        return options.continuation
                || (options.fork
                        && (Worker.current(context) != null
                                || pool.isOnVirtualThread()
                                || (!pool.isRunning() && pool.isHeldByCurrentThread())));
    }

    /** Whether its scope has been shut down, so that nobody should go on waiting to submit through it. */
    final boolean isScopeClosed() {
        return options.scope != null && options.scope.state() != Scope.State.OPEN;
    }

    /** Whether the user's Runnable can be queued as it is. */
    public final boolean takesBareTasks() {
        return key == null && mayGoBare();
    }

    /** The shortest path, for a worker that submits to its own pool. False only means that another must decide. */
    protected final boolean pushBare(Runnable task) {
        Worker worker = Worker.current();
        return worker != null
                && worker.context == context
                && fitsDeque
                && !options.continuation
                && context.settings().buffersBareTasks
                && context.runState.isRunning()
                && worker.push(task, false);
    }

    /**
     * Whether only a name or a context keeps the user's Runnable from being queued as it is. What a worker submits
     * keeps its job, since a bare task can be cancelled only in a main lane.
     */
    public final boolean takesContextTasks() {
        return key == null
                && !(level instanceof GroupLevel)
                && options.fitPlainJobButForName()
                && !options.continuation
                && !context.hooks.listening
                && !context.settings().evicting
                && Worker.current() == null;
    }

    final boolean mayGoBare() {
        return plain
                && !options.continuation
                && !(level instanceof GroupLevel own ? own.group.settings().evicting : context.settings().evicting);
    }

    @Override
    public final <T extends @Nullable Object> RichJob<T> newRichJob(
            Object work, boolean callable, boolean detached, @Nullable CapturedContext captured) {
        RichJob<T> job = level instanceof GroupLevel own
                ? new GroupJob<>(this, own, tenant, work, callable, detached, captured)
                : key == null
                        ? new RichJob<>(this, work, callable, detached, captured)
                        : new KeyedJob<>(this, level, work, callable, detached, captured);
        if (options.retry != null) {
            addRetries(job, options.retry, callable, detached, captured);
        }
        return job;
    }

    /** Makes a new job the first attempt of its task. */
    protected abstract void addRetries(
            RichJob<?> job, Retry retry, boolean callable, boolean detached, @Nullable CapturedContext captured);

    /** The route of a task's later attempts. They have no key, since the first attempt keeps it for them. */
    public abstract Route forRetries();

    @Override
    public final void unqueue(Job<?> job, @Nullable Segment segment) {
        level.unqueue(job, segment);
    }

    @Override
    protected final byte handOversOfNewStage() {
        return context.runState.accepts(false) ? 0 : HandOvers.next(context);
    }

    @Override
    public final boolean hasKey() {
        return key != null;
    }

    /** Null unless its tasks have a group, a tenant or a virtual thread. */
    public final @Nullable Group group() {
        return level instanceof GroupLevel own ? own.group : null;
    }

    /** Whether a task with a future needs no more than a plain {@link Job}. */
    protected final boolean takesPlainJobs() {
        // What a draining pool accepts needs a count of hand-overs.
        return plain
                && key == null
                && !(level instanceof GroupLevel)
                && (!(options.fork || options.continuation) || context.runState.accepts(false));
    }

    final Overflow whenFull() {
        return level instanceof GroupLevel own
                ? own.group.settings().whenFull
                : context.settings().config.whenFull();
    }

    @Override
    public final @Nullable String groupName() {
        Group group = group();
        return group == null || !group.declared ? null : group.settings().config.name();
    }

    @Override
    public final OptionalInt tenantHash() {
        return tenant == null ? OptionalInt.empty() : OptionalInt.of(tenant.hashCode());
    }

    @Override
    public final RetryBudget retryBudget() {
        return level instanceof GroupLevel own && own.group.declared ? own.group.retryBudget : super.retryBudget();
    }

    @Override
    public final RecentFailures recentFailures() {
        return level instanceof GroupLevel own && own.group.declared
                ? own.group.recentFailures
                : super.recentFailures();
    }
}
