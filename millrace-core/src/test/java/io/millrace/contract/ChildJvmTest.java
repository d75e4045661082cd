package io.millrace.contract;

import static io.millrace.testing.Waits.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What needs a JVM of its own: other numbers of cores, and whether a pool lets the JVM exit (guarantee 12). */
class ChildJvmTest extends ContractTest {
    @TempDir
    Path directory;

    private List<String> run(ChildProgram.Scenario scenario, int cores) throws Exception {
        Path output = directory.resolve("output.txt");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:ActiveProcessorCount=" + cores,
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx128m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ChildProgram.class.getName(),
                        scenario.name())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean exited = child.waitFor(PATIENCE.toSeconds(), SECONDS);
            assertThat(exited)
                    .as("the JVM exits; it printed %s", Files.readString(output))
                    .isTrue();
            assertThat(child.exitValue()).as(Files.readString(output)).isZero();
            return Files.readAllLines(output);
        } finally {
            child.destroyForcibly();
        }
    }

    @ParameterizedTest
    @CsvSource({"1, 256", "64, 256", "100, 400"})
    void thePoolFollowsTheNumberOfCores(int cores, int max) throws Exception {
        assertThat(run(ChildProgram.Scenario.WORKOUT, cores))
                .containsSubsequence(
                        "max " + max,
                        "on demand " + cores,
                        "blocked " + (cores + 10),
                        "tasks 40000",
                        "nested 20",
                        "forked 987",
                        "adds up true");
    }

    @Test
    void workersKeepTheJvmAliveUntilTheirWorkIsDone() throws Exception {
        assertThat(run(ChildProgram.Scenario.TASK_OUTLIVES_MAIN, 2)).contains("task ran");
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aVirtualTaskKeepsTheJvmAliveAndThenLetsItExit() throws Exception {
        assertThat(run(ChildProgram.Scenario.VIRTUAL_TASK_OUTLIVES_MAIN, 2)).contains("task ran");
    }

    @Test
    void aPendingTimerKeepsTheJvmAliveUntilItHasRun() throws Exception {
        assertThat(run(ChildProgram.Scenario.TIMER_OUTLIVES_MAIN, 2)).contains("timer ran");
    }

    @Test
    void helpersWithNoTimerPendingLetTheJvmExit() throws Exception {
        assertThat(run(ChildProgram.Scenario.ONLY_HELPERS_LEFT, 2)).contains("main ends");
    }

    @Test
    void aDaemonPoolLetsTheJvmExitWithWorkPending() throws Exception {
        assertThat(run(ChildProgram.Scenario.DAEMON, 2)).contains("main ends").doesNotContain("timer ran");
    }
}
