package io.millrace.spring;

import java.lang.reflect.Method;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.scheduling.SchedulingAwareRunnable;

/** Names tasks for findings, logs and percentiles. A name is the same for every call, and in every run of the JVM. */
final class TaskNames {
    /** What Spring prints for a scheduled method: its class's full name, then its own. */
    private static final Pattern SCHEDULED_METHOD =
            Pattern.compile("(?:[\\p{javaJavaIdentifierPart}.]*[.$])?(\\p{javaJavaIdentifierPart}+\\.[^.@/\\s]+)");

    private static final ClassValue<String> OF_CLASS = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
            return withoutAddress(type.getName());
        }
    };

    /** A task that the starter has named. */
    interface Named {
        String name();
    }

    private TaskNames() {}

    static String of(Method method) {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }

    static String of(Object task) {
        return task instanceof Named named ? named.name() : OF_CLASS.get(task.getClass());
    }

    /** Spring wraps each job that it registers, and only the wrapper's text says what is inside. */
    static String ofJob(Runnable job) {
        if (!(job instanceof SchedulingAwareRunnable)) {
            return of(job);
        }
        String text = job.toString();
        Matcher method = SCHEDULED_METHOD.matcher(text);
        return method.matches() ? method.group(1) : withoutAddress(text);
    }

    private static String withoutAddress(String text) {
        int lambda = text.indexOf("$$Lambda");
        if (lambda >= 0) {
            return text.substring(0, lambda) + "$$Lambda";
        }
        int hash = text.indexOf('@');
        return hash > 0 ? text.substring(0, hash) : text;
    }
}
