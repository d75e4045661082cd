package io.millrace.internal.task;

import io.millrace.Periodic;
import io.millrace.Priority;
import io.millrace.Retry;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@code View}, except its key. Effectively immutable: only {@link #with} writes a field, in a new
 * copy.
 */
public final class Options {
    public static final Options NONE = new Options();

    public Priority priority = Priority.NORMAL;

    public @Nullable String name;

    /** Zero for none. */
    long queueTimeoutNanos;

    /** Zero for none. */
    long runTimeoutNanos;

    public Set<Periodic> periodic = Set.of();
    /** Whether its tasks carry on accepted work, and so are admitted beyond the capacity and while the pool drains. */
    public boolean continuation;

    public boolean longLived;

    /** Whether a worker that joins one of its tasks may run it. */
    public boolean fork;

    /** The futures given to {@code asPartOf}, innermost first. */
    public Owner.@Nullable Aggregate aggregate;

    public @Nullable Scope scope;
    public @Nullable Retry retry;

    private Options() {}

    private Options with(Consumer<Options> change) {
        Options copy = new Options();
        copy.priority = priority;
        copy.name = name;
        copy.queueTimeoutNanos = queueTimeoutNanos;
        copy.runTimeoutNanos = runTimeoutNanos;
        copy.periodic = periodic;
        copy.continuation = continuation;
        copy.longLived = longLived;
        copy.fork = fork;
        copy.aggregate = aggregate;
        copy.scope = scope;
        copy.retry = retry;
        change.accept(copy);
        return copy;
    }

    public Options withPriority(Priority value) {
        return with(copy -> copy.priority = value);
    }

    public Options withName(String value) {
        return with(copy -> copy.name = value);
    }

    public Options withQueueTimeout(long nanos) {
        return with(copy -> copy.queueTimeoutNanos = nanos);
    }

    public Options withRunTimeout(long nanos) {
        return with(copy -> copy.runTimeoutNanos = nanos);
    }

    public Options withPeriodic(Set<Periodic> choices) {
        return with(copy -> copy.periodic = choices);
    }

    public Options asLongLived() {
        return with(copy -> copy.longLived = true);
    }

    public Options asContinuation() {
        return with(copy -> copy.continuation = true);
    }

    public Options asFork() {
        return with(copy -> copy.fork = true);
    }

    public Options asPartOf(CompletableFuture<?> future) {
        return with(copy -> copy.aggregate = new Owner.Aggregate(future, aggregate));
    }

    public Options inScope(Scope value) {
        return with(copy -> copy.scope = value);
    }

    public Options withRetry(@Nullable Retry value) {
        return with(copy -> copy.retry = value);
    }

    public Options forStages() {
        return NONE.with(copy -> {
            copy.priority = priority;
            copy.name = name;
            copy.continuation = true;
        });
    }

    public boolean hasTimeout() {
        return (queueTimeoutNanos | runTimeoutNanos) != 0;
    }

    /** Whether a plain {@link Job} can carry them all. */
    public boolean fitPlainJob() {
        return name == null && fitPlainJobButForName();
    }

    public boolean fitPlainJobButForName() {
        return !longLived && !hasTimeout() && aggregate == null && scope == null && retry == null;
    }
}
