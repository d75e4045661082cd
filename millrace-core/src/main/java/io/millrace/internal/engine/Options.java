package io.millrace.internal.engine;

import io.millrace.Periodic;
import io.millrace.Priority;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A view's options while one of them is being changed. {@link View} says what each means. */
final class Options {
    Priority priority = Priority.NORMAL;

    @Nullable
    String name;

    @Nullable
    Key key;

    long queueTimeoutNanos;
    long runTimeoutNanos;
    Set<Periodic> periodic = Set.of();
    boolean continuation;
    boolean fork;
    boolean longLived;
    Owner.@Nullable Whole whole;

    Options() {}

    Options(View view) {
        priority = view.backlog.priority;
        name = view.name;
        key = view.key;
        queueTimeoutNanos = view.queueTimeoutNanos;
        runTimeoutNanos = view.runTimeoutNanos;
        periodic = view.periodic;
        continuation = view.continuation;
        longLived = view.longLived;
        whole = view.whole;
    }
}
