package io.millrace.cli.scenario;

import io.millrace.Priority;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One kind of task. It computes, then waits, then runs the user's code if there is any.
 *
 * @param share its weight among the arrivals
 * @param deadline how long after it was due it may still start; 0 for no limit
 * @param code the name of the user's {@code Runnable} or {@code Callable}
 */
public record TaskClass(
        String name,
        double share,
        Priority priority,
        long deadline,
        Distribution cpu,
        Distribution waiting,
        @Nullable String code) {

    /** Returns the place of the class with this name, or throws {@link BadValue}. */
    public static int indexOf(String name, List<TaskClass> classes) {
        return IntStream.range(0, classes.size())
                .filter(index -> classes.get(index).isNamed(name))
                .findFirst()
                .orElseThrow(() -> BadValue.of(
                        name,
                        "one of "
                                + String.join(
                                        ", ",
                                        classes.stream().map(TaskClass::name).toList())));
    }

    boolean isNamed(String text) {
        return Values.tidy(name).equals(Values.tidy(text));
    }
}
