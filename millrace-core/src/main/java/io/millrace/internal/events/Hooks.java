package io.millrace.internal.events;

import io.millrace.ContextPropagator;
import io.millrace.PoolConfig;
import io.millrace.TaskListener;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The user's listeners and context propagators. */
public final class Hooks {
    /** Whether every task needs a {@code RichJob} for them. */
    public final boolean any;

    public final boolean listening;
    private final FailureLog log;
    private final List<TaskListener> listeners;
    private final List<ContextPropagator> propagators;

    Hooks(PoolConfig config, FailureLog log) {
        this.log = log;
        listeners = config.listeners();
        propagators = config.propagators();
        listening = !listeners.isEmpty();
        any = listening || !propagators.isEmpty();
    }

    public @Nullable CapturedContext capture() {
        return propagators.isEmpty() ? null : new CapturedContext(propagators, ContextPropagator::wrap);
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
