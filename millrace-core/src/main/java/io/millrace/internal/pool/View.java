package io.millrace.internal.pool;

import static java.util.Objects.requireNonNull;

import io.millrace.Periodic;
import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.TaskFuture;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import io.millrace.internal.admission.Route;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.events.Timing;
import io.millrace.internal.gate.Key;
import io.millrace.internal.group.Group;
import io.millrace.internal.group.Groups;
import io.millrace.internal.join.FutureWait;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.Options;
import io.millrace.internal.task.PoolFuture;
import io.millrace.internal.task.RichJob;
import io.millrace.internal.task.Scope;
import io.millrace.internal.task.Stage;
import io.millrace.internal.time.OneShotTimer;
import io.millrace.internal.time.PeriodicTimer;
import io.millrace.internal.time.RetriedTask;
import io.millrace.internal.worker.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.RandomAccess;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool and a set of options: what {@code withPriority} and the like return. Every submission starts here.
 *
 * <p>It turns each task into the lightest queue entry that can carry those options: the bare Runnable, a {@link Job} if
 * a future is needed, or a {@link RichJob}. {@code Admission} takes it from there.
 */
class View extends Route {
    final Engine engine;

    // Made on demand. A race makes two equal immutable views, which is harmless.
    private @Nullable View forForks;
    private @Nullable View forStages;

    View(Engine engine, Options options, @Nullable Key key, @Nullable Key tenant, @Nullable Group group) {
        super(
                engine.context,
                options,
                key,
                tenant,
                group == null ? engine.queues.forSubmitting(options.priority) : group.queue.level(options.priority));
        this.engine = engine;
    }

    @Override
    public final void execute(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        if (timing == null && pushBare(task)) {
            return;
        }
        if (timing == null && takesBareTasks()) {
            engine.admission.execute(this, task);
        } else if (timing == null && takesContextTasks()) {
            engine.admission.executeInContext(this, task);
        } else if (timing != null || !engine.admission.follow(this, task)) {
            engine.admission.submit(this, detached(task, timing));
        }
    }

    @Override
    public final boolean tryExecute(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        return (timing == null && engine.admission.follow(this, task))
                || engine.admission.tryAdmit(this, timing == null && takesBareTasks() ? task : detached(task, timing));
    }

    @Override
    public final void executeAll(Collection<? extends Runnable> tasks) {
        engine.batches.executeAll(this, tasks);
    }

    private RichJob<?> detached(Runnable task, @Nullable Timing timing) {
        return newDetachedJob(task, engine.context.hooks.capture()).timedBy(timing);
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> submit(Callable<T> task) {
        Job<T> job = newJob(task);
        engine.admission.submit(this, job);
        return job.future();
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> submitAsync(Callable<? extends CompletionStage<T>> task) {
        AsyncCall call = new AsyncCall(engine, requireNonNull(task, "task"));
        Group group = group();
        if (group != null) {
            group.followUps.expectAsyncCalls();
        }
        RichJob<T> job = newRichJob(call, true, false, engine.context.hooks.capture());
        engine.admission.submit(this, job.timedBy(sampler.draw()));
        return job.future();
    }

    final <T extends @Nullable Object> Job<T> newJob(Callable<T> task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        return timing == null && takesPlainJobs()
                ? new Job<>(this, task)
                : this.<T>newRichJob(task, true, false, engine.context.hooks.capture())
                        .timedBy(timing);
    }

    @Override
    public final TaskFuture<?> submit(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        Job<?> job = timing == null && takesPlainJobs()
                ? new Job.OfRunnable(this, task)
                : newRichJob(task, false, false, engine.context.hooks.capture()).timedBy(timing);
        engine.admission.submit(this, job);
        return job.future();
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> submit(Runnable task, T result) {
        return submit(new Tasks.RunnableWithResult<>(requireNonNull(task, "task"), result));
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> fork(Callable<T> task) {
        return forForks().submit(task);
    }

    @Override
    public final TaskFuture<?> fork(Runnable task) {
        return forForks().submit(task);
    }

    @Override
    public final TaskFuture<@Nullable Void> forEach(int from, int to, IntConsumer action) {
        return ParallelLoop.start(this, from, to, requireNonNull(action, "action"), action);
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<@Nullable Void> forEach(
            List<T> items, Consumer<? super T> action) {
        requireNonNull(action, "action");
        List<T> indexed = items instanceof RandomAccess ? items : new ArrayList<>(items);
        return ParallelLoop.start(this, 0, indexed.size(), index -> action.accept(indexed.get(index)), action);
    }

    @Override
    public final ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return OneShotTimer.schedule(this, requireNonNull(task, "task"), false, unit.toNanos(delay));
    }

    @Override
    public final <T extends @Nullable Object> ScheduledFuture<T> schedule(Callable<T> task, long delay, TimeUnit unit) {
        return OneShotTimer.schedule(this, requireNonNull(task, "task"), true, unit.toNanos(delay));
    }

    @Override
    public final ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        return PeriodicTimer.schedule(this, requireNonNull(task, "task"), initialDelay, period, unit, true);
    }

    @Override
    public final ScheduledFuture<?> scheduleWithFixedDelay(
            Runnable task, long initialDelay, long delay, TimeUnit unit) {
        return PeriodicTimer.schedule(this, requireNonNull(task, "task"), initialDelay, delay, unit, false);
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> newFuture() {
        Stage<T> future = engine.openFutures.create(forStages());
        if (options.scope != null) {
            options.scope.failWith(future);
        }
        return future;
    }

    @Override
    public final View withPriority(Priority priority) {
        return with(options.withPriority(requireNonNull(priority, "priority")));
    }

    @Override
    public final View withName(String taskName) {
        return with(options.withName(requireNonNull(taskName, "name")));
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // A tenant's equals is user code.
    public final View withKey(Object taskKey) {
        Key wanted = new Key(requireNonNull(taskKey, "key"));
        // A busy key is asked for with each of its tasks, and a new view would be a sixth of their cost.
        if (wanted.isInterchangeable()
                && engine.keys.originOfFirst(wanted) instanceof View known
                && known.options == options
                && known.level == level
                && known.tenant == tenant) {
            return known;
        }
        return new View(engine, options, wanted, tenant, group());
    }

    @Override
    public final View withTenant(Object id) {
        Key whose = new Key(requireNonNull(id, "tenant"));
        Group group = group();
        return new View(engine, options, key, whose, group != null ? group : engine.directory.ofPool());
    }

    /** For the pieces of a loop, which stay in its group and with its tenant. */
    final View forPieces() {
        return group() == null
                ? forStages().forForks()
                : new View(engine, options.forStages().asFork(), null, tenant, group());
    }

    @Override
    public final View withQueueTimeout(Duration timeout) {
        return with(options.withQueueTimeout(positiveNanos("queue timeout", timeout)));
    }

    @Override
    public final View withRunTimeout(Duration timeout) {
        return with(options.withRunTimeout(positiveNanos("run timeout", timeout)));
    }

    @Override
    public final View withRetry(Retry retry) {
        return with(options.withRetry(requireNonNull(retry, "retry")));
    }

    @Override
    public final View withoutRetry() {
        return options.retry == null ? this : with(options.withRetry(null));
    }

    @Override
    public final View forRetries() {
        return new View(engine, options.withRetry(null), null, tenant, group());
    }

    @Override
    protected final void addRetries(
            RichJob<?> job, Retry retry, boolean callable, boolean detached, @Nullable CapturedContext captured) {
        // A task that completes a future of its own throws nothing, and does nothing when it is run again.
        if (!Tasks.hidesItsFuture(job.work) && !(job.work instanceof Future)) {
            RetriedTask.begin(retry, job, callable, detached, captured);
        }
    }

    @Override
    public final View withPeriodic(Periodic... choices) {
        return with(options.withPeriodic(Set.copyOf(Arrays.asList(choices))));
    }

    @Override
    public final View asLongLived() {
        return with(options.asLongLived());
    }

    @Override
    public final View asContinuation() {
        return options.continuation ? this : with(options.asContinuation());
    }

    @Override
    public final View asPartOf(CompletableFuture<?> future) {
        return with(options.asPartOf(requireNonNull(future, "whole")));
    }

    @Override
    public final ScheduledExecutorService unowned() {
        Scope scope = new Scope(options.scope);
        return new ScopedExecutor(with(options.inScope(scope)), scope);
    }

    @Override
    public final TaskScope openScope() {
        return StructuredScope.open(this);
    }

    private View with(Options changed) {
        return new View(engine, changed, key, tenant, group());
    }

    final View forForks() {
        View view = forForks;
        if (view == null) {
            view = with(options.asFork());
            forForks = view;
        }
        return view;
    }

    @Override
    public final View forStages() {
        View view = forStages;
        if (view == null) {
            view = new View(engine, options.forStages(), null, null, engine.directory.ofPlainTasks());
            view.forStages = view;
            forStages = view;
        }
        return view;
    }

    private static long positiveNanos(String setting, Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException(setting + " is " + timeout + ", but must be more than zero");
        }
        return LiveSettings.nanos(timeout);
    }

    @Override
    public final void admit(Job<?> job) {
        engine.admission.submit(this, job);
    }

    @Override
    public final boolean await(PoolFuture<?> future, boolean interruptible) {
        if (options.fork && future instanceof Job<?> job) {
            ParallelLoop.helpIfBrief(job);
        }
        return FutureWait.await(future, interruptible, true);
    }

    @Override
    public final boolean await(PoolFuture<?> future, long nanos) throws InterruptedException {
        return FutureWait.await(future, nanos, true);
    }

    @Override
    public final Alarms alarms() {
        return engine.timers;
    }

    @Override
    public final Scheduler scheduler() {
        return engine.scheduler;
    }

    @Override
    public final Groups poolsGroups() {
        return engine.groups;
    }

    @Override
    public final TaskPool pool() {
        return engine.pool;
    }

    @Override
    public final Route forBareTasks() {
        return new View(engine, Options.NONE.withPriority(options.priority), null, null, group());
    }
}
