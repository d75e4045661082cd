package io.millrace.internal.events;

import io.millrace.ContextPropagator;
import io.millrace.PoolConfig;
import io.millrace.TaskListener;
import io.millrace.internal.support.Threads;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The user's listeners and context propagators. */
public final class Hooks {
    /** Whether every task needs a {@code RichJob} for them. */
    public final boolean any;

    public final boolean listening;
    private final boolean inheriting;
    private final Threads threads;
    private final FailureLog log;
    private final List<TaskListener> listeners;
    private final List<ContextPropagator> propagators;

    Hooks(PoolConfig config, FailureLog log, Threads threads) {
        this.log = log;
        listeners = config.listeners();
        propagators = config.propagators();
        listening = !listeners.isEmpty();
        this.threads = threads;
        inheriting = config.inheritThreadLocals();
        any = listening || inheriting || !propagators.isEmpty();
    }

    public @Nullable CapturedContext capture() {
        return inheriting ? new InheritingContext(propagators, threads) : captureForCallback();
    }

    /** For a function that runs on whatever thread it is given. */
    public @Nullable CapturedContext captureForCallback() {
        return propagators.isEmpty() ? null : new CapturedContext(propagators, ContextPropagator::wrap);
    }

    /** For the task that runs such a function. */
    public @Nullable CapturedContext captureForStage() {
        return inheriting ? new InheritingContext(List.of(), threads) : null;
    }

    public @Nullable CapturedContext captureForPeriodic() {
        return propagators.isEmpty() ? null : new CapturedContext(propagators, ContextPropagator::wrapPeriodic);
    }

    public void tell(Consumer<TaskListener> event) {
        for (TaskListener listener : listeners) {
            log.tell("a task listener", listener, event);
        }
    }
}
