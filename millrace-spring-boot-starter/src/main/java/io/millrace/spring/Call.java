package io.millrace.spring;

import io.millrace.ReportedException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Work whose failure Spring deals with, as a task of a pool. The failure stays hidden from the application's decorator,
 * as it does on Boot's executors, and is shown to the pool afterwards so that it counts.
 */
class Call implements Runnable, TaskNames.Named {
    /** The work itself. */
    interface Body {
        /** Returns the failure that it has given to a handler or a future, or null if there was none. */
        @Nullable
        Throwable run();
    }

    private final String name;
    private final Runnable decorated;
    private @Nullable Throwable failure;

    Call(String name, UnaryOperator<Runnable> context, Body body) {
        this.name = name;
        decorated = context.apply(() -> failure = body.run());
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void run() {
        TaskContext.endSubmission();
        failure = null;
        decorated.run();
        Throwable thrown = failure;
        failure = null;
        if (thrown != null) {
            showToPool(thrown);
        }
    }

    void showToPool(Throwable thrown) {
        throw new ReportedException(thrown);
    }

    @Override
    public String toString() {
        return name;
    }
}
