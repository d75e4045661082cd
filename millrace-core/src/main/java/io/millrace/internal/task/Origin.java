package io.millrace.internal.task;

import static java.util.Objects.requireNonNull;

import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskInfo;
import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.events.RecentFailures;
import io.millrace.internal.events.Sampler;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.events.Timing;
import io.millrace.internal.queue.Segment;
import io.millrace.internal.support.Alarms;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.RetryBudget;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Where a task came from: its pool, and the options that it was submitted with. Jobs and futures reach the rest of the
 * pool only through this class.
 */
public abstract class Origin implements Submitter {
    public final PoolContext context;
    public final Options options;
    public final Sampler sampler;

    /** Those of its group, or with none, of the pool. */
    public final Counters counters;

    protected Origin(PoolContext context, Options options, Counters counters) {
        this.counters = counters;
        this.context = context;
        this.options = options;
        sampler = context.observers.samplerFor(options.priority);
    }

    /** Null unless the executor is a pool, or a view of one. */
    static @Nullable Origin of(Executor executor) {
        return requireNonNull(executor, "executor") instanceof Origin origin ? origin : null;
    }

    /** Makes the job for a task that needs more than a future. A {@code detached} job is one whose future nobody holds. */
    public abstract <T extends @Nullable Object> RichJob<T> newRichJob(
            Object work, boolean callable, boolean detached, @Nullable CapturedContext captured);

    public final RichJob<@Nullable Void> newDetachedJob(Runnable task, @Nullable CapturedContext captured) {
        return newRichJob(task, false, true, captured);
    }

    /** Queues a job of this origin, or throws the refusal. */
    public abstract void admit(Job<?> job);

    /** Frees the place of a job that will not be picked, given the lane segment that it was put in, if any. */
    public abstract void unqueue(Job<?> job, @Nullable Segment segment);

    /** Waits for a future of this origin. Returns false, with the status cleared, if interruptible and interrupted. */
    public abstract boolean await(PoolFuture<?> future, boolean interruptible);

    /** Returns whether the future was done in time. */
    public abstract boolean await(PoolFuture<?> future, long nanos) throws InterruptedException;

    public abstract Alarms alarms();

    public abstract boolean hasKey();

    /** Null unless its tasks belong to a group that the user has declared. */
    public abstract @Nullable String groupName();

    public abstract OptionalInt tenantHash();

    /** The budget of what its tasks call: that of their group, or else the pool's. */
    public RetryBudget retryBudget() {
        return context.retryBudget;
    }

    /** Where its tasks' failures are counted for diagnosis: with their group, or else with the pool. */
    public RecentFailures recentFailures() {
        return context.failures.recent;
    }

    /** For a task that must run only once. */
    public abstract Origin withoutRetry();

    @Override
    public final Optional<Retry> retry() {
        return Optional.ofNullable(options.retry);
    }

    /** For what follows from a task: it keeps the priority and the name, but not the key or the timeouts. */
    public abstract Origin forStages();

    @Override
    public abstract Origin asContinuation();

    @Override
    public abstract Origin asPartOf(CompletableFuture<?> whole);

    public final String nameOf(@Nullable Object work) {
        return options.name != null ? options.name : Tasks.nameOf(work);
    }

    /** The {@link RichJob#handOvers} of a stage that the current thread adds. */
    protected abstract byte handOversOfNewStage();

    public final TaskInfo describe(String taskName) {
        return new Tasks.Info(context.name, taskName, options.priority, Optional.ofNullable(groupName()));
    }

    /** Tells the observers that a timed run begins, and returns the time for {@link #reportTiming}. */
    public final long beginTiming() {
        if (!options.longLived) {
            context.observers.timingStarts();
        }
        return System.nanoTime();
    }

    /** Tells the observers of a run that has just ended. Long-lived tasks would spoil the percentiles. */
    public final void reportTiming(Timing timing, @Nullable Object work, long startedAt) {
        if (!options.longLived) {
            timing.report(context.observers, describe(nameOf(work)), tenantHash(), startedAt);
        }
    }
}
