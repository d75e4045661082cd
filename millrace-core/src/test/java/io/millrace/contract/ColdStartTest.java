package io.millrace.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A short program pays for every class that its pool loads. */
class ColdStartTest {
    private static final List<String> COSTLY = List.of(
            "io.millrace.internal.diagnosis.",
            "java.lang.invoke.StringConcatFactory",
            "java.lang.management.",
            "java.lang.runtime.ObjectMethods",
            "java.util.Formatter",
            "java.util.logging.");

    /** It runs no task, since what the helper threads then load depends on how long the task takes. */
    static final class Program {
        private Program() {}

        public static void main(String[] args) {
            TaskPool.builder("adaptive").build().close();
            TaskPool.builder("fixed").threads(1).build().close();
        }
    }

    @Test
    void buildingAndClosingLoadNothingCostly() throws Exception {
        List<String> loaded = ChildJvm.run(
                        0, List.of("-XX:+UseSerialGC", "-Xlog:class+load:stdout:none"), Program.class)
                .lines()
                .dropWhile(line -> !line.startsWith(TaskPool.class.getName()))
                .toList();
        assertThat(loaded).isNotEmpty();
        assertThat(loaded)
                .filteredOn(line -> COSTLY.stream().anyMatch(line::startsWith))
                .isEmpty();
    }
}
