package io.millrace.internal.engine;

import io.millrace.Periodic;
import io.millrace.Priority;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a {@link View} says about its tasks, but for their key. Only {@link #with} changes a field, in its own copy. */
final class Options {
    static final Options NONE = new Options();

    Priority priority = Priority.NORMAL;

    @Nullable
    String name;

    /** Zero for none. */
    long queueTimeoutNanos;

    /** Zero for none. */
    long runTimeoutNanos;

    Set<Periodic> periodic = Set.of();
    boolean continuation;
    boolean longLived;

    /** Whether a worker that joins one of its tasks may run it. */
    boolean fork;

    Owner.@Nullable Aggregate aggregate;

    @Nullable
    Scope scope;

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
        change.accept(copy);
        return copy;
    }

    Options withPriority(Priority value) {
        return with(copy -> copy.priority = value);
    }

    Options withName(String value) {
        return with(copy -> copy.name = value);
    }

    Options withQueueTimeout(long nanos) {
        return with(copy -> copy.queueTimeoutNanos = nanos);
    }

    Options withRunTimeout(long nanos) {
        return with(copy -> copy.runTimeoutNanos = nanos);
    }

    Options withPeriodic(Set<Periodic> choices) {
        return with(copy -> copy.periodic = choices);
    }

    Options asLongLived() {
        return with(copy -> copy.longLived = true);
    }

    Options asContinuation() {
        return with(copy -> copy.continuation = true);
    }

    Options asFork() {
        return with(copy -> copy.fork = true);
    }

    Options asPartOf(CompletableFuture<?> future) {
        return with(copy -> copy.aggregate = new Owner.Aggregate(future, aggregate));
    }

    Options inScope(Scope value) {
        return with(copy -> copy.scope = value);
    }

    Options forStages() {
        return NONE.with(copy -> {
            copy.priority = priority;
            copy.name = name;
            copy.continuation = true;
        });
    }

    boolean hasTimeout() {
        return (queueTimeoutNanos | runTimeoutNanos) != 0;
    }

    /** Whether a plain {@link Job} can carry them all. */
    boolean fitPlainJob() {
        return name == null && !longLived && !hasTimeout() && aggregate == null && scope == null;
    }
}
