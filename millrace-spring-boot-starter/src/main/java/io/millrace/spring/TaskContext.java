package io.millrace.spring;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.millrace.ContextPropagator;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.ClassUtils;

/**
 * What follows a task from its submitter: the MDC, the current observation, the OpenTelemetry agent's trace, and
 * whatever the application's decorator carries. Micrometer's other context is left out on purpose. It includes Spring
 * Security's, a mutable object that the task would then share with its submitter's session.
 *
 * <p>As a pool's propagator it covers direct submissions. Spring's executors and schedulers decorate for themselves,
 * since only they know which jobs recur, and then {@linkplain #submitDecorated submit} past the propagator.
 */
final class TaskContext implements ContextPropagator {
    private static final boolean HAS_MDC = ClassUtils.isPresent("org.slf4j.MDC", TaskContext.class.getClassLoader());

    /** All registries keep the current observation in the same thread-local. */
    private static final ObservationRegistry OBSERVATIONS = ObservationRegistry.create();

    /** An array of one flag, since to set a thread-local costs several times as much as to read it. */
    private static final ThreadLocal<boolean[]> DECORATED = ThreadLocal.withInitial(() -> new boolean[1]);

    private final boolean propagate;
    private final @Nullable TaskDecorator decorator;

    TaskContext(boolean propagate, @Nullable TaskDecorator decorator) {
        this.propagate = propagate;
        this.decorator = decorator;
    }

    /** Makes one submission, of a task that already has its context. */
    static <T extends @Nullable Object> T submitDecorated(Supplier<T> submission) {
        DECORATED.get()[0] = true;
        try {
            return submission.get();
        } finally {
            endSubmission();
        }
    }

    /** For a task that may be running inside its own submission, as under caller-runs. */
    static void endSubmission() {
        DECORATED.get()[0] = false;
    }

    Runnable forOneRun(Runnable task) {
        return undecorated(forRecurringJob(task));
    }

    /** For what is not a task to the application's decorator, such as the call of an error handler. */
    Runnable undecorated(Runnable action) {
        Runnable wrapped = action;
        if (propagate) {
            wrapped = inCurrentObservation(wrapped);
            wrapped = HAS_MDC ? Slf4j.MDC_PROPAGATOR.wrap(wrapped) : wrapped;
        }
        return AgentTrace.wrap(wrapped);
    }

    /** A job outlives the request that scheduled it, so it gets only what the application's decorator gives it. */
    Runnable forRecurringJob(Runnable task) {
        return decorator == null ? task : decorator.decorate(task);
    }

    @Override
    public Runnable wrap(Runnable task) {
        return isDecorated() ? task : forOneRun(task);
    }

    @Override
    public Runnable wrapPeriodic(Runnable task) {
        return isDecorated() ? task : forRecurringJob(task);
    }

    private static boolean isDecorated() {
        boolean decorated = DECORATED.get()[0];
        endSubmission();
        return decorated;
    }

    private static Runnable inCurrentObservation(Runnable task) {
        Observation observation = OBSERVATIONS.getCurrentObservation();
        if (observation == null) {
            return task;
        }
        // Not Observation.scoped, which would mark the submitter's observation with the task's failure.
        return () -> {
            try (Observation.Scope scope = observation.openScope()) {
                task.run();
            }
        };
    }

    /** Loaded only if SLF4J is there. */
    private static final class Slf4j {
        static final ContextPropagator MDC_PROPAGATOR = ContextPropagator.of(MDC::getCopyOfContextMap, Slf4j::install);

        private static void install(@Nullable Map<String, String> entries) {
            if (entries == null) {
                MDC.clear();
            } else {
                MDC.setContextMap(entries);
            }
        }
    }
}
