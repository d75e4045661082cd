package io.millrace.internal.engine;

import static java.util.Objects.requireNonNull;

import io.millrace.Periodic;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskInfo;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.RandomAccess;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A pool and a set of options. It turns each task into the lightest queue entry that can carry those options. */
class View implements Submitter {
    final Engine engine;
    final Options options;
    final @Nullable Key key;
    final Backlog backlog;
    final Sampler sampler;

    /** Whether nothing but a key could need a {@link RichJob}. */
    private final boolean plain;

    // Made on demand. A race makes two equal immutable views, which is harmless.
    private @Nullable View forForks;
    private @Nullable View forStages;

    View(Engine engine, Options options, @Nullable Key key) {
        this.engine = engine;
        this.options = options;
        this.key = key;
        backlog = engine.queues.of(options.priority);
        sampler = engine.observers.samplerFor(options.priority);
        plain = options.fitPlainJob() && !engine.hooks.any;
    }

    static @Nullable View of(Executor executor) {
        return requireNonNull(executor, "executor") instanceof View view ? view : null;
    }

    @Override
    public final void execute(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        if (timing == null && takesBareTasks()) {
            engine.admission.execute(this, task);
        } else if (timing != null || !followsItsKey(task)) {
            engine.admission.submit(this, detached(task, timing));
        }
    }

    @Override
    public final boolean tryExecute(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        return (timing == null && followsItsKey(task))
                || engine.admission.tryAdmit(this, timing == null && takesBareTasks() ? task : detached(task, timing));
    }

    /** Queues a task behind others of its key with no job of its own, if it can. */
    private boolean followsItsKey(Runnable task) {
        return key != null && mayGoBare() && engine.keys.follow(key, this, task);
    }

    @Override
    public final void executeAll(Collection<? extends Runnable> tasks) {
        Batches.executeAll(this, tasks);
    }

    /** Whether the user's Runnable can be queued as it is. */
    final boolean takesBareTasks() {
        return key == null && mayGoBare();
    }

    private boolean mayGoBare() {
        return plain && !options.continuation && !engine.limits.evicting;
    }

    private RichJob<?> detached(Runnable task, @Nullable Timing timing) {
        return RichJob.detached(this, task, engine.hooks.capture()).timedBy(timing);
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<T> submit(Callable<T> task) {
        Job<T> job = newJob(task);
        engine.admission.submit(this, job);
        return job;
    }

    final <T extends @Nullable Object> Job<T> newJob(Callable<T> task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        return timing == null && plain && key == null
                ? new Job<>(this, task)
                : new RichJob<T>(this, task, true, false, engine.hooks.capture()).timedBy(timing);
    }

    @Override
    public final TaskFuture<?> submit(Runnable task) {
        requireNonNull(task, "task");
        Timing timing = sampler.draw();
        Job<?> job = timing == null && plain && key == null
                ? new Job.OfRunnable(this, task)
                : new RichJob<>(this, task, false, false, engine.hooks.capture()).timedBy(timing);
        engine.admission.submit(this, job);
        return job;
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
        return Loop.start(this, from, to, requireNonNull(action, "action"), action);
    }

    @Override
    public final <T extends @Nullable Object> TaskFuture<@Nullable Void> forEach(
            List<T> items, Consumer<? super T> action) {
        requireNonNull(action, "action");
        List<T> indexed = items instanceof RandomAccess ? items : new ArrayList<>(items);
        return Loop.start(this, 0, indexed.size(), index -> action.accept(indexed.get(index)), action);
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
        return engine.promises.create(forStages());
    }

    @Override
    public final View withPriority(Priority priority) {
        return with(copy -> copy.priority = requireNonNull(priority, "priority"));
    }

    @Override
    public final View withName(String taskName) {
        return with(copy -> copy.name = requireNonNull(taskName, "name"));
    }

    @Override
    public final View withKey(Object taskKey) {
        return new View(engine, options, new Key(requireNonNull(taskKey, "key")));
    }

    @Override
    public final View withQueueTimeout(Duration timeout) {
        return with(copy -> copy.queueTimeoutNanos = positiveNanos("queue timeout", timeout));
    }

    @Override
    public final View withRunTimeout(Duration timeout) {
        return with(copy -> copy.runTimeoutNanos = positiveNanos("run timeout", timeout));
    }

    @Override
    public final View withPeriodic(Periodic... choices) {
        return with(copy -> copy.periodic = Set.copyOf(Arrays.asList(choices)));
    }

    @Override
    public final View asLongLived() {
        return with(copy -> copy.longLived = true);
    }

    @Override
    public final View asContinuation() {
        return options.continuation ? this : with(copy -> copy.continuation = true);
    }

    @Override
    public final View asPartOf(CompletableFuture<?> future) {
        return with(copy -> copy.whole = new Owner.Whole(requireNonNull(future, "whole")));
    }

    private View with(Consumer<Options> change) {
        return new View(engine, options.with(change), key);
    }

    final View forForks() {
        View view = forForks;
        if (view == null) {
            view = with(copy -> copy.fork = true);
            forForks = view;
        }
        return view;
    }

    /** For what follows from a task: it keeps the priority and the name, but not the key or the timeouts. */
    final View forStages() {
        View view = forStages;
        if (view == null) {
            Options inherited = Options.NONE.with(copy -> {
                copy.priority = options.priority;
                copy.name = options.name;
                copy.continuation = true;
            });
            view = new View(engine, inherited, null);
            view.forStages = view;
            forStages = view;
        }
        return view;
    }

    final String nameOf(@Nullable Object work) {
        return options.name != null ? options.name : Tasks.nameOf(work);
    }

    final TaskInfo describe(String taskName) {
        return new Tasks.Info(engine.name, taskName, backlog.priority);
    }

    private static long positiveNanos(String setting, Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException(setting + " is " + timeout + ", but must be more than zero");
        }
        return Limits.nanos(timeout);
    }
}
