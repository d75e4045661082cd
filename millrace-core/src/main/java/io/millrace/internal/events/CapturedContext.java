package io.millrace.internal.events;

import io.millrace.ContextPropagator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A submitter's context, in which work can be run any number of times, though never twice at once. */
public class CapturedContext implements Runnable {
    /** Never changes. It is not final because that costs a fence for each task, which the queue provides anyway. */
    private Runnable wrapped;

    private @Nullable Callable<?> pending;
    private @Nullable Object result;
    private @Nullable Throwable failure;

    @SuppressWarnings("unused")
    private boolean touched;

    CapturedContext(List<ContextPropagator> propagators, BiFunction<ContextPropagator, Runnable, Runnable> wrap) {
        Runnable chain = this;
        for (int i = propagators.size() - 1; i >= 0; i--) {
            chain = Objects.requireNonNull(wrap.apply(propagators.get(i), chain), "a context propagator returned null");
        }
        wrapped = chain;
    }

    /** Changes nothing, but fetches its cache line for the writes of a {@link #call}. Any thread may call it. */
    public final void touch() {
        touched = true;
    }

    /** Throws what the work threw, whatever a propagator made of it. */
    public final @Nullable Object call(Callable<?> work) {
        pending = work;
        try {
            wrapped.run();
            if (pending != null) {
                throw new IllegalStateException("a context propagator did not run the task");
            }
        } catch (Throwable thrown) {
            if (failure == null) {
                failure = thrown;
            }
        }
        Object value = result;
        Throwable thrown = failure;
        pending = null;
        result = null;
        failure = null;
        if (thrown != null) {
            throw Tasks.rethrow(thrown);
        }
        return value;
    }

    /** For the innermost propagator to call. */
    @Override
    public final void run() {
        Callable<?> work = pending;
        pending = null;
        if (work != null) {
            try {
                result = work.call();
            } catch (Throwable thrown) {
                failure = thrown;
                throw Tasks.rethrow(thrown);
            }
        }
    }
}
