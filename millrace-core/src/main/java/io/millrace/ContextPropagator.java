package io.millrace;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries a submitter's context, such as a trace or a logging map, to the thread that runs its task. */
@FunctionalInterface
public interface ContextPropagator {
    /**
     * Captures the context. Called on the submitter's thread, once for each submission and for each function
     * added to a {@link TaskFuture}; if it throws, that call throws the same and the task is not accepted.
     *
     * @param task the work, which the result must run on the calling thread
     * @return a task that installs the captured context, runs {@code task}, and puts back what was there before. For
     *     a periodic task it is run many times.
     */
    Runnable wrap(Runnable task);

    /**
     * Called in place of {@link #wrap} for a periodic task, which may outlive the request that sets it. To let such a
     * task inherit nothing, return it as it is.
     *
     * @param task the work of each run
     * @return by default, what {@link #wrap} returns
     */
    default Runnable wrapPeriodic(Runnable task) {
        return wrap(task);
    }

    /**
     * Carries a value that is read and written through a pair of functions.
     *
     * @param read gives the current thread's value, or null
     * @param write sets the current thread's value, and must accept whatever {@code read} gives
     * @param <T> the type of the value
     * @return the propagator
     */
    static <T extends @Nullable Object> ContextPropagator of(Supplier<T> read, Consumer<T> write) {
        Objects.requireNonNull(read, "read");
        Objects.requireNonNull(write, "write");
        return task -> {
            T captured = read.get();
            return () -> {
                T previous = read.get();
                write.accept(captured);
                try {
                    task.run();
                } finally {
                    write.accept(previous);
                }
            };
        };
    }
}
