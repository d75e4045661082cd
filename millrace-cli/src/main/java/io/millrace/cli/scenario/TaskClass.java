package io.millrace.cli.scenario;

import io.millrace.Priority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One kind of task. It computes, then waits, then runs the user's code if there is any.
 *
 * @param share its weight among the arrivals
 * @param deadline how long after it was due it may still start; 0 for no limit
 * @param code the name of the user's {@code Runnable} or {@code Callable}
 * @param resource the index of the resource whose connection it holds while it waits and runs that code
 */
public record TaskClass(
        String name,
        double share,
        Priority priority,
        long deadline,
        Distribution cpu,
        Distribution waiting,
        @Nullable String code,
        int resource,
        Tenants tenants) {
    /** It uses no resource. */
    public static final int NO_RESOURCE = -1;

    /** Returns the place of the class with this name, or throws {@link BadValue}. */
    public static int indexOf(String name, List<TaskClass> classes) {
        return Values.indexOf(name, classes.stream().map(TaskClass::name).toList(), "classes");
    }
}
