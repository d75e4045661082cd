package io.millrace.spring;

import io.millrace.ContextPropagator;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import org.springframework.util.ClassUtils;

/** What follows a task from its submitter: the MDC, Micrometer's context, and whatever the user's decorators carry. */
final class TaskContext {
    private final boolean propagate;
    private final ObjectProvider<TaskDecorator> beans;

    TaskContext(boolean propagate, ObjectProvider<TaskDecorator> beans) {
        this.propagate = propagate;
        this.beans = beans;
    }

    /** The outermost first. Among the beans, that is the last in order, as in Boot's own executors. */
    List<TaskDecorator> decorators() {
        List<TaskDecorator> decorators = new ArrayList<>(beans.orderedStream().toList());
        if (propagate
                && isPresent("io.micrometer.context.ContextSnapshotFactory")
                && decorators.stream().noneMatch(ContextPropagatingTaskDecorator.class::isInstance)) {
            decorators.add(new ContextPropagatingTaskDecorator());
        }
        // Micrometer carries the MDC only for those who register an accessor for it.
        if (propagate && isPresent("org.slf4j.MDC")) {
            decorators.add(Slf4j.MDC_PROPAGATOR::wrap);
        }
        Collections.reverse(decorators);
        return decorators;
    }

    TaskDecorator asOneDecorator() {
        List<TaskDecorator> innermostFirst = decorators();
        Collections.reverse(innermostFirst);
        return new CompositeTaskDecorator(innermostFirst);
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, TaskContext.class.getClassLoader());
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
