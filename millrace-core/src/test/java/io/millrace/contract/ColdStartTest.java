package io.millrace.contract;

import static io.millrace.testing.Waits.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
    void buildingAndClosingLoadNothingCostly(@TempDir Path directory) throws Exception {
        Path output = directory.resolve("output.txt");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xlog:class+load:stdout:none",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Program.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(child.waitFor(PATIENCE.toSeconds(), SECONDS)).isTrue();
            assertThat(child.exitValue()).isZero();
        } finally {
            child.destroyForcibly();
        }

        List<String> loaded = Files.readAllLines(output).stream()
                .dropWhile(line -> !line.startsWith(TaskPool.class.getName()))
                .toList();
        assertThat(loaded).isNotEmpty();
        assertThat(loaded)
                .filteredOn(line -> COSTLY.stream().anyMatch(line::startsWith))
                .isEmpty();
    }
}
