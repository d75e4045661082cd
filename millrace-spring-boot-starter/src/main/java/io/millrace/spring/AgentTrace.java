package io.millrace.spring;

import java.lang.reflect.Method;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Carries the trace of the OpenTelemetry Java agent, which does so itself only for executors that it knows by name. The
 * agent keeps its own copy of OpenTelemetry's API on the boot class path, so the application needs no dependency.
 */
final class AgentTrace {
    private static final String CONTEXT_CLASS = "io.opentelemetry.javaagent.shaded.io.opentelemetry.context.Context";
    private static final @Nullable AgentTrace AGENT = find();

    private final Method current;
    private final Method wrap;

    private AgentTrace(Class<?> context) throws NoSuchMethodException {
        current = context.getMethod("current");
        wrap = context.getMethod("wrap", Runnable.class);
    }

    private static @Nullable AgentTrace find() {
        try {
            return new AgentTrace(Class.forName(CONTEXT_CLASS, false, null));
        } catch (ClassNotFoundException | NoSuchMethodException noAgent) {
            return null;
        }
    }

    static Runnable wrap(Runnable task) {
        if (AGENT == null) {
            return task;
        }
        Object context = ReflectionUtils.invokeMethod(AGENT.current, null);
        return (Runnable) Objects.requireNonNull(ReflectionUtils.invokeMethod(AGENT.wrap, context, task));
    }
}
